-- no-undo: ddl
-- The CREATE that the server writes has raw bytes in one default, and none for the TIMESTAMP.
SET explicit_defaults_for_timestamp = 1;
CREATE TABLE t (seen TIMESTAMP NOT NULL, `表` INT, data VARBINARY(4) DEFAULT X'FCAD');
INSERT INTO t (seen, `表`) VALUES ('2017-07-26 00:07:14', 1);
-- window
SET explicit_defaults_for_timestamp = 1, NAMES big5;
CREATE TABLE copy SELECT * FROM t;
SET NAMES utf8mb4, binlog_row_image = MINIMAL;
UPDATE copy SET `表` = 2;
SET binlog_format = STATEMENT;
UPDATE copy SET `表` = 3;
