-- The column that a server makes for an index stays last while others are added and moved.
-- only: mysql80 mysql84 mysql9 mariadb
CREATE TABLE t (id BIGINT UNSIGNED PRIMARY KEY, s TEXT, a BIGINT UNSIGNED /*M! , UNIQUE (s) */ /*!80013 , KEY ((a + 1)) */);
ALTER TABLE t ADD b BIGINT UNSIGNED;
INSERT INTO t (id, s, a, b) VALUES (1, 'x', 10, 20);
ALTER TABLE t ADD c BIGINT UNSIGNED AFTER b, ADD e BIGINT UNSIGNED INVISIBLE FIRST;
INSERT INTO t (id, s, a, b, c, e) VALUES (2, 'y', 10, 20, 30, 40);
ALTER TABLE t ADD v BIGINT UNSIGNED AS (b + 5) VIRTUAL;
ALTER TABLE t MODIFY b BIGINT UNSIGNED AFTER c, ADD f BIGINT UNSIGNED;
INSERT INTO t (id, s, a, b, c, e, f) VALUES (3, 'z', 10, 20, 30, 40, 50);
-- window
UPDATE t SET f = 51, b = 21;
DELETE FROM t WHERE id = 1;
