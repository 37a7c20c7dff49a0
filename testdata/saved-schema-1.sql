-- Table definitions for binlogconv --schema, without defaults or the bodies of triggers.
DO 'binlogconv schema', 1;
SET NAMES utf8mb4;
DO 'from the log';
CREATE DATABASE IF NOT EXISTS `d` CHARSET=utf8mb4;
DO 'other tables', 'd';
CREATE DATABASE IF NOT EXISTS `shop` CHARSET=latin1;
DO 'dropped database', 'gone';
CREATE TABLE `d`.`from_log` (
 `x` int,
 `y``z` int
) CHARSET=utf8mb4;
CREATE TABLE `d`.`triggered` (
 `a` int,
 `b` int
) CHARSET=utf8mb4;
DO 'unknown table', 'd', 'queried', 'its CREATE TABLE could not be followed (it takes columns from a query)', '(\n) CHARSET=utf8mb4';
DO 'from a dump';
CREATE TABLE `e`.`perhaps` (
 `a` tinytext COMMENT 'may be wider',
 `b` enum('it''s','') COMMENT 'labels unsure',
 `c` int
);
DO 'other case', 'e', 'perhaps';
DO 'from the log';
CREATE TABLE `shop`.`orders` (
 `id` bigint unsigned NOT NULL,
 `at` timestamp(3) ON UPDATE CURRENT_TIMESTAMP(3),
 `day` date AS (DATE(at)) STORED,
 `note` varchar(20) CHARSET latin1 INVISIBLE,
 `parent` bigint unsigned,
 PRIMARY KEY (`id`),
 KEY `functional_index` ((LOWER(note))),
 UNIQUE KEY `note` (`note`(5)),
 KEY `parent` (`parent`) COMMENT 'made for a foreign key',
 CONSTRAINT `orders_ibfk_1` FOREIGN KEY (`parent`) REFERENCES `orders` (`id`) ON DELETE CASCADE
) ENGINE='InnoDB' CHARSET=latin1;
DO 'session', 4294967303;
CREATE TEMPORARY TABLE `d`.`scratch` (
 `n` int
) CHARSET=utf8mb4;
CREATE TRIGGER `d`.`g` BEFORE INSERT ON `d`.`triggered` FOR EACH ROW DO 0;
DO 'dump ahead', 'dump.sql', 'bin.000009', 900, '', 1700431200, 1700524800, 1700430600000000, 1700524800999999;
DO 'from a dump';
CREATE TABLE `d`.`t` (
 `a` int,
 `b` int
) ENGINE='InnoDB';
DO 'end';
