-- only: mariadb
-- allow: opaque
-- The source keeps a trailing space beyond the column's length, which it would cut from a literal.
CREATE TABLE t (id INT PRIMARY KEY, note VARCHAR(86) COMPRESSED CHARACTER SET utf8);
INSERT INTO t VALUES (1, REPEAT('ß', 86)), (2, 'short');
-- window
UPDATE t SET note = CONCAT(note, ' ');
