-- A script by binlogconv, which replays a binary log
-- from statements.bin:373 (2024-02-12T14:29:00Z).
-- Run it with: mysql < FILE (or mariadb < FILE), and never with --force.
-- It is whole only if its last line says so, which also tells where it ends.
/*!\C utf8mb4 */;
SET sql_mode=1411383296/*!80011 -268435456*/, character_set_client='utf8mb4', collation_connection='utf8mb4_general_ci', collation_server='latin1_swedish_ci', foreign_key_checks=1, unique_checks=1, sql_auto_is_null=0, auto_increment_increment=1, auto_increment_offset=1, lc_time_names=0/*!50700 , explicit_defaults_for_timestamp=1*//*M!101000 , explicit_defaults_for_timestamp=1*//*M!100201 , check_constraint_checks=1*//*M!100502 , sql_if_exists=0*//*M!101100 , system_versioning_insert_history=0*/;
SET TIMESTAMP=1707748140;
CREATE DATABASE shop CHARACTER SET utf8mb4;
use `d`;
SET TIMESTAMP=1707748140;
CREATE TABLE shop.customers (
  id INT UNSIGNED AUTO_INCREMENT PRIMARY KEY, name VARCHAR(50) NOT NULL, city VARCHAR(30) CHARACTER SET latin1,
  password VARBINARY(16));
SET TIMESTAMP=1707748140;
CREATE TABLE shop.orders (
  id BIGINT AUTO_INCREMENT PRIMARY KEY, customer INT UNSIGNED NOT NULL, state ENUM('new', 'paid', 'sent'),
  total DECIMAL(12, 2), note TEXT, placed DATETIME);
SET TIMESTAMP=1707748140;
CREATE TABLE shop.samples (
  tiny TINYINT UNSIGNED, big BIGINT, ratio DOUBLE, flags SET('a', 'b', 'c'), bits BIT(10), day DATE, opens TIME(3),
  seen TIMESTAMP(6) NULL, built YEAR, code BINARY(4), tags JSON);
BEGIN;
SET @binlogconv_privileged=@binlogconv_privileged<=>1 OR EXISTS(SELECT 1 FROM information_schema.user_privileges
  WHERE grantee=CONCAT('''',REPLACE(CURRENT_USER(),'@','''@'''),'''') AND (privilege_type LIKE 'S%_VARIABLES_ADMIN'
  OR privilege_type='BINLOG REPLAY' OR privilege_type='SUPER' AND VERSION() NOT REGEXP '^1[1-9].*MariaDB'))
  OR EXISTS(SELECT 1 FROM information_schema.triggers WHERE trigger_schema<>'sys' AND UPPER(action_statement) LIKE '%CONNECTION_ID%(%')
  OR EXISTS(SELECT 1 FROM information_schema.routines WHERE routine_schema<>'sys' AND UPPER(routine_definition) LIKE '%CONNECTION_ID%(%')
  OR EXISTS(SELECT 1 FROM information_schema.views WHERE table_schema<>'sys' AND UPPER(view_definition) LIKE '%CONNECTION_ID%(%')
  OR EXISTS(SELECT 1 FROM information_schema.columns WHERE table_schema<>'sys' AND UPPER(column_default) LIKE '%CONNECTION_ID%(%');
SET @binlogconv_set=IF(@binlogconv_privileged,'SET pseudo_thread_id=CAST(@binlogconv_thread AS UNSIGNED)','DO 0');
PREPARE binlogconv_thread FROM @binlogconv_set;
SET @binlogconv_thread=19;
EXECUTE binlogconv_thread;
use `shop`;
SET INSERT_ID=1;
SET TIMESTAMP=1707748200;
INSERT INTO customers (name, city, password) VALUES ('Ann', 'Köln', X'00FF27'), ('Zoë O''Neil', NULL, 'secret');
COMMIT;
BEGIN;
SET time_zone='SYSTEM';
SET INSERT_ID=1;
SET TIMESTAMP=1707748260;
INSERT INTO orders (customer, state, total, note, placed) VALUES (1, 'new', 9.90, 'Ring twice;\nthen wait', NOW());
SET INSERT_ID=2;
SET TIMESTAMP=1707748260;
INSERT INTO orders (customer, state, total, note, placed) VALUES (2, 'new', 120, 'C:\\gifts 🎁', NOW());
COMMIT;
BEGIN;
SET TIMESTAMP=1707748320;
UPDATE orders SET state = 'paid', total = total + 4.95 WHERE id = 1;
COMMIT;
BEGIN;
SET time_zone='+00:00';
SET TIMESTAMP=1707748380;
INSERT INTO samples VALUES
  (255, -9223372036854775808, 0.1, 'a,c', 513, '2020-01-02', '-01:02:03.004', '2021-03-04 05:06:07.000008', 1999, 'a',
   '{"a": [1, "two", null]}'),
  (0, NULL, NULL, '', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
COMMIT;
BEGIN;
SET @`city`:=_utf8mb4 X'5061726973' COLLATE `utf8mb4_general_ci`;
SET TIMESTAMP=1707748440;
UPDATE customers SET city = @city WHERE id = 2;
SET TIMESTAMP=1707748440;
DELETE FROM orders WHERE id = 2;
SET TIMESTAMP=1707748440;
DELETE FROM samples WHERE tiny = 0;
COMMIT;
-- The script is whole: 9 transactions of 1 log, up to statements.bin:3254 (2024-02-12T14:34:00Z).
