-- MySQL keeps a generated invisible primary key first, and no column that differs from one. All are of one type,
-- so that a table map cannot show a wrong order.
-- only: mysql80 mysql84 mysql9
SET sql_generate_invisible_primary_key = ON;
CREATE TABLE added (a BIGINT UNSIGNED NOT NULL);
CREATE TABLE moved (a BIGINT UNSIGNED NOT NULL, b BIGINT UNSIGNED NOT NULL, KEY ((a + 1)));
CREATE TABLE shown LIKE added;
CREATE TABLE hidden_again LIKE added;
CREATE TABLE other_engine LIKE added;
CREATE TABLE replaced LIKE added;
SET sql_generate_invisible_primary_key = OFF;
CREATE TABLE own_last (a BIGINT UNSIGNED NOT NULL, my_row_id BIGINT UNSIGNED AUTO_INCREMENT INVISIBLE PRIMARY KEY);
ALTER TABLE added ADD b BIGINT UNSIGNED NOT NULL FIRST, ALTER my_row_id SET VISIBLE;
ALTER TABLE moved MODIFY b BIGINT UNSIGNED NOT NULL FIRST;
ALTER TABLE shown ALTER my_row_id SET VISIBLE;
ALTER TABLE shown ADD b BIGINT UNSIGNED NOT NULL FIRST;
ALTER TABLE hidden_again ALTER my_row_id SET VISIBLE;
ALTER TABLE hidden_again ALTER my_row_id SET INVISIBLE;
ALTER TABLE hidden_again ADD b BIGINT UNSIGNED NOT NULL FIRST;
ALTER TABLE other_engine ADD b BIGINT UNSIGNED NOT NULL FIRST, ENGINE MyISAM;
ALTER TABLE replaced DROP PRIMARY KEY, DROP my_row_id,
  ADD my_row_id BIGINT UNSIGNED NOT NULL, ADD b BIGINT UNSIGNED PRIMARY KEY FIRST;
ALTER TABLE own_last ADD b BIGINT UNSIGNED NOT NULL FIRST;
INSERT INTO added (a, b) VALUES (10, 20);
INSERT INTO moved (a, b) VALUES (10, 20);
INSERT INTO shown (a, b) VALUES (10, 20);
INSERT INTO hidden_again (a, b) VALUES (10, 20);
INSERT INTO other_engine (a, b) VALUES (10, 20);
INSERT INTO replaced (a, b, my_row_id) VALUES (10, 20, 30);
INSERT INTO own_last (a, b) VALUES (10, 20);
-- window
UPDATE added SET b = 21;
UPDATE moved SET a = 11;
DELETE FROM hidden_again;
