-- A script by binlogconv, which replays a binary log
-- from bin.000001:322 (2027-01-03T03:05:15Z).
-- Run it with: mysql < FILE (or mariadb < FILE), and never with --force.
-- It is whole only if its last line says so, which also tells where it ends.
/*!\C utf8mb4 */;
SET sql_mode=1411383296/*!80011 -268435456*/, character_set_client='utf8mb4', collation_connection='utf8mb4_general_ci', collation_server='latin1_swedish_ci', foreign_key_checks=1, unique_checks=1, sql_auto_is_null=0, auto_increment_increment=1, auto_increment_offset=1, lc_time_names=0/*!50700 , explicit_defaults_for_timestamp=1*//*M!101000 , explicit_defaults_for_timestamp=1*//*M!100201 , check_constraint_checks=1*//*M!100502 , sql_if_exists=0*//*M!101100 , system_versioning_insert_history=0*/;
SET TIMESTAMP=1798945515;
CREATE DATABASE d;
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
DELIMITER ;;
BEGIN;;
SET time_zone='+00:00', sql_mode='NO_AUTO_VALUE_ON_ZERO,ALLOW_INVALID_DATES';;
SET sql_mode=IF(NOT EXISTS(SELECT 1 FROM information_schema.triggers WHERE event_object_schema='shop' AND event_object_table='customers'),@@sql_mode,'binlogconv: shop.customers has a trigger that would fire twice: drop it or convert with a --schema that has it or with --rows=binlog');
INSERT INTO `shop`.`customers` (`id`,`name`,`city`,`password`) VALUES (1,'Ann','Köln',X'00FF27'),
(2,'Zoë O\'Neil',NULL,_binary'secret');
COMMIT;;
BEGIN;
SET sql_mode=IF(NOT EXISTS(SELECT 1 FROM information_schema.triggers WHERE event_object_schema='shop' AND event_object_table='orders'),@@sql_mode,'binlogconv: shop.orders has a trigger that would fire twice: drop it or convert with a --schema that has it or with --rows=binlog');
INSERT INTO `shop`.`orders` (`id`,`customer`,`state`,`total`,`note`,`placed`) VALUES (1,1,'new',9.90,'Ring twice;\nthen wait','2024-02-12 14:31:00');
INSERT INTO `shop`.`orders` (`id`,`customer`,`state`,`total`,`note`,`placed`) VALUES (2,2,'new',120.00,'C:\\gifts 🎁','2024-02-12 14:31:00');
COMMIT;;
BEGIN;
UPDATE `shop`.`orders` SET `state`='paid', `total`=14.85 WHERE `id`=1;
SET sql_mode=IF(ROW_COUNT() OR EXISTS(SELECT 1 FROM `shop`.`orders` WHERE `id`=1),@@sql_mode,'binlogconv: bin.000002:336: no such row in shop.orders (--allow=missing-rows)');
COMMIT;;
BEGIN;
SET sql_mode=IF(NOT EXISTS(SELECT 1 FROM information_schema.triggers WHERE event_object_schema='shop' AND event_object_table='samples'),@@sql_mode,'binlogconv: shop.samples has a trigger that would fire twice: drop it or convert with a --schema that has it or with --rows=binlog');
INSERT INTO `shop`.`samples` (`tiny`,`big`,`ratio`,`flags`,`bits`,`day`,`opens`,`seen`,`built`,`code`,`tags`) VALUES (255,-9223372036854775808,0.1e0,'a,c',513,'2020-01-02','-01:02:03.004','2021-03-04 05:06:07.000008',1999,_binary'a\0\0\0','{"a": [1, "two", null]}'),
(0,NULL,NULL,'',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
COMMIT;;
BEGIN;
UPDATE `shop`.`customers` SET `city`='Paris' WHERE `id`=2;
SET sql_mode=IF(ROW_COUNT() OR EXISTS(SELECT 1 FROM `shop`.`customers` WHERE `id`=2),@@sql_mode,'binlogconv: bin.000003:336: no such row in shop.customers (--allow=missing-rows)');
DELETE FROM `shop`.`orders` WHERE `id`=2;
SET sql_mode=IF(ROW_COUNT(),@@sql_mode,'binlogconv: bin.000003:336: no such row in shop.orders (--allow=missing-rows)');
DELETE FROM `shop`.`samples` WHERE `tiny`=0 AND `big` IS NULL AND `ratio` IS NULL AND CAST(`flags` AS UNSIGNED)=0 AND `bits` IS NULL AND `day` IS NULL AND `opens` IS NULL AND `seen` IS NULL AND `built` IS NULL AND `code` IS NULL AND `tags` IS NULL LIMIT 1;
SET sql_mode=IF(ROW_COUNT(),@@sql_mode,'binlogconv: bin.000003:336: no such row in shop.samples (--allow=missing-rows)');
COMMIT;;
DELIMITER ;
-- The script is whole: 10 transactions of 3 logs, up to bin.000003:980 (2024-02-12T14:34:00Z).
