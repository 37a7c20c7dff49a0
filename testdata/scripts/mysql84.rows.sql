-- A script by binlogconv, which replays a binary log
-- from bin.000001:158 (2027-01-03T03:05:15Z).
-- Run it with: mysql < FILE (or mariadb < FILE), and never with --force.
-- It is whole only if its last line says so, which also tells where it ends.
/*!\C utf8mb4 */;
SET @binlogconv_set=CONCAT('SET sql_mode=@@sql_mode'/*!80016 ,IF(@@default_table_encryption=0,' ',' , default_table_encryption=0')*/);
PREPARE binlogconv_set FROM @binlogconv_set;
EXECUTE binlogconv_set;
SET sql_mode=1168113696, character_set_client='utf8mb4', collation_connection='utf8mb4_unicode_520_ci'/*!80001 , collation_connection='utf8mb4_0900_ai_ci'*/, collation_server='utf8mb3_general_ci', foreign_key_checks=1, unique_checks=1, sql_auto_is_null=0, auto_increment_increment=1, auto_increment_offset=1, lc_time_names=0;
SET TIMESTAMP=1798945515;
CREATE DATABASE d;
SET @binlogconv_set=CONCAT('SET sql_mode=@@sql_mode'/*!80011 ,IF(@@default_collation_for_utf8mb4='utf8mb4_0900_ai_ci',' ',' , default_collation_for_utf8mb4=''utf8mb4_0900_ai_ci''')*/);
PREPARE binlogconv_set FROM @binlogconv_set;
EXECUTE binlogconv_set;
SET TIMESTAMP=1707748140;
CREATE DATABASE shop CHARACTER SET utf8mb4;
use `d`;
SET @binlogconv_set=CONCAT('SET sql_mode=@@sql_mode'/*!80013 ,IF(@@sql_require_primary_key=0 OR NOT (@binlogconv_privileged<=>1 OR EXISTS(SELECT 1 FROM information_schema.user_privileges
  WHERE grantee=CONCAT('''',REPLACE(CURRENT_USER(),'@','''@'''),'''') AND (privilege_type LIKE 'S%_VARIABLES_ADMIN'
  OR privilege_type='BINLOG REPLAY' OR privilege_type='SUPER' AND VERSION() NOT REGEXP '^1[1-9].*MariaDB'))),' ',' , sql_require_primary_key=0')*/);
PREPARE binlogconv_set FROM @binlogconv_set;
EXECUTE binlogconv_set;
SET TIMESTAMP=1707748140;
CREATE TABLE shop.customers (
  id INT UNSIGNED AUTO_INCREMENT PRIMARY KEY, name VARCHAR(50) NOT NULL, city VARCHAR(30) CHARACTER SET latin1,
  password VARBINARY(16));
SET TIMESTAMP=1707748140;
CREATE TABLE shop.orders (
  id BIGINT AUTO_INCREMENT PRIMARY KEY, customer INT UNSIGNED NOT NULL, state ENUM('new', 'paid', 'sent'),
  total DECIMAL(12, 2), note TEXT, placed DATETIME);
SET @binlogconv_set=CONCAT('SET sql_mode=@@sql_mode'/*!50700 ,IF(@@explicit_defaults_for_timestamp=1,' ',' , explicit_defaults_for_timestamp=1')*/,'/*M!101000 , explicit_defaults_for_timestamp=1*/');
PREPARE binlogconv_set FROM @binlogconv_set;
EXECUTE binlogconv_set;
SET TIMESTAMP=1707748140;
CREATE TABLE shop.samples (
  tiny TINYINT UNSIGNED, big BIGINT, ratio DOUBLE, flags SET('a', 'b', 'c'), bits BIT(10), day DATE, opens TIME(3),
  seen TIMESTAMP(6) NULL, built YEAR, code BINARY(4), tags JSON);
DELIMITER ;;
SET TIMESTAMP=1707748200;
BEGIN;;
SET time_zone='+00:00', sql_mode='NO_AUTO_VALUE_ON_ZERO,ALLOW_INVALID_DATES';;
SET sql_mode=IF(NOT EXISTS(SELECT 1 FROM information_schema.triggers WHERE event_object_schema='shop' AND event_object_table='customers'),@@sql_mode,'binlogconv: shop.customers has a trigger that would fire twice: drop it or convert with a --schema that has it or with --rows=binlog');
INSERT INTO `shop`.`customers` (`id`,`name`,`city`,`password`) VALUES (1,'Ann','Köln',X'00FF27'),
(2,'Zoë O\'Neil',NULL,_binary'secret');
COMMIT;;
SET TIMESTAMP=1707748260;
BEGIN;
SET sql_mode=IF(NOT EXISTS(SELECT 1 FROM information_schema.triggers WHERE event_object_schema='shop' AND event_object_table='orders'),@@sql_mode,'binlogconv: shop.orders has a trigger that would fire twice: drop it or convert with a --schema that has it or with --rows=binlog');
INSERT INTO `shop`.`orders` (`id`,`customer`,`state`,`total`,`note`,`placed`) VALUES (1,1,'new',9.90,'Ring twice;\nthen wait','2024-02-12 14:31:00');
INSERT INTO `shop`.`orders` (`id`,`customer`,`state`,`total`,`note`,`placed`) VALUES (2,2,'new',120.00,'C:\\gifts 🎁','2024-02-12 14:31:00');
COMMIT;;
SET TIMESTAMP=1707748320;
BEGIN;
UPDATE `shop`.`orders` SET `state`='paid', `total`=14.85 WHERE `id`=1;
SET sql_mode=IF(ROW_COUNT() OR EXISTS(SELECT 1 FROM `shop`.`orders` WHERE `id`=1),@@sql_mode,'binlogconv: bin.000002:198: no such row in shop.orders (--allow=missing-rows)');
COMMIT;;
SET TIMESTAMP=1707748380;
BEGIN;
SET sql_mode=IF(NOT EXISTS(SELECT 1 FROM information_schema.triggers WHERE event_object_schema='shop' AND event_object_table='samples'),@@sql_mode,'binlogconv: shop.samples has a trigger that would fire twice: drop it or convert with a --schema that has it or with --rows=binlog');
INSERT INTO `shop`.`samples` (`tiny`,`big`,`ratio`,`flags`,`bits`,`day`,`opens`,`seen`,`built`,`code`,`tags`) VALUES (255,-9223372036854775808,0.1e0,'a,c',513,'2020-01-02','-01:02:03.004','2021-03-04 05:06:07.000008',1999,_binary'a\0\0\0','{"a":[1,"two",null]}'),
(0,NULL,NULL,'',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
COMMIT;;
SET TIMESTAMP=1707748440;
BEGIN;
UPDATE `shop`.`customers` SET `city`='Paris' WHERE `id`=2;
SET sql_mode=IF(ROW_COUNT() OR EXISTS(SELECT 1 FROM `shop`.`customers` WHERE `id`=2),@@sql_mode,'binlogconv: bin.000003:198: no such row in shop.customers (--allow=missing-rows)');
DELETE FROM `shop`.`orders` WHERE `id`=2;
SET sql_mode=IF(ROW_COUNT(),@@sql_mode,'binlogconv: bin.000003:198: no such row in shop.orders (--allow=missing-rows)');
DELETE FROM `shop`.`samples` WHERE `tiny`=0 AND `big` IS NULL AND `ratio` IS NULL AND CAST(`flags` AS UNSIGNED)=0 AND `bits` IS NULL AND `day` IS NULL AND `opens` IS NULL AND `seen` IS NULL AND `built` IS NULL AND `code` IS NULL AND `tags` IS NULL LIMIT 1;
SET sql_mode=IF(ROW_COUNT(),@@sql_mode,'binlogconv: bin.000003:198: no such row in shop.samples (--allow=missing-rows)');
COMMIT;;
DELIMITER ;
-- The script is whole: 10 transactions of 3 logs, up to bin.000003:813 (2027-01-03T03:05:15Z).
