-- no-undo: ddl
-- The CREATE that a server logs for CREATE .. SELECT or LIKE a temporary table is in UTF-8 whatever the session says.
CREATE TABLE t (`größe` INT, `表` ENUM('é', '表') CHARACTER SET utf8mb4);
INSERT INTO t VALUES (1, 1), (2, 2);
-- window
SET NAMES latin1;
CREATE TABLE from_latin1 SELECT * FROM t;
SET NAMES big5;
CREATE TABLE from_big5 SELECT * FROM t;
SET NAMES utf8mb4;
CREATE TEMPORARY TABLE model (`é` ENUM('back\\slash', 'é') CHARACTER SET utf8mb4);
SET NAMES latin1, sql_mode = 'NO_BACKSLASH_ESCAPES';
CREATE TABLE like_model LIKE model;
INSERT INTO like_model VALUES (1), (2);
CREATE VIEW labels AS SELECT HEX(column_type) AS type FROM information_schema.columns WHERE table_name = 'like_model';
