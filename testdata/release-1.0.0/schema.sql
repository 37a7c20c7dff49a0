-- Table definitions for binlogconv --schema, without defaults or the bodies of triggers.
DO 'binlogconv schema', 1;
SET NAMES utf8mb4;
DO 'from the log';
CREATE DATABASE IF NOT EXISTS `shop` CHARSET=utf8mb4;
CREATE TABLE `shop`.`orders` (
 `id` int unsigned NOT NULL,
 `state` enum('new','paid') CHARSET utf8mb4,
 PRIMARY KEY (`id`)
) CHARSET=utf8mb4;
DO 'end';
