-- allow: no-undo
-- The server logs the CREATE of a CREATE .. SELECT in UTF-8, but under the client's character set.
CREATE TABLE t (`größe` INT, `表` ENUM('é', '表') CHARACTER SET utf8mb4);
INSERT INTO t VALUES (1, 1), (2, 2);
-- window
SET NAMES latin1;
CREATE TABLE from_latin1 SELECT * FROM t;
SET NAMES big5;
CREATE TABLE from_big5 SELECT * FROM t;
