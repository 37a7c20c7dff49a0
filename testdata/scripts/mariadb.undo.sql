-- An undo script by binlogconv. It takes back 3 transactions of 2 logs, newest first,
-- from bin.000002:336 (2024-02-12T14:32:00Z) to bin.000003:980 (2024-02-12T14:34:00Z):
--   shop.orders: 1 row to change back, 1 row to insert again
--   shop.samples: 2 rows to delete, 1 row to insert again
--   shop.customers: 1 row to change back
-- Run it once, with: mysql < FILE (or mariadb < FILE).
-- If rows have changed since, it lists them and changes nothing; --conflicts=skip goes around them.
-- Each SET @c checks a change. --format=diff shows the same changes for reading.
/*!\C utf8mb4 */;
SET time_zone='+00:00', sql_mode='NO_AUTO_VALUE_ON_ZERO,ALLOW_INVALID_DATES', character_set_client='utf8mb4', collation_connection='utf8mb4_general_ci', foreign_key_checks=1, unique_checks=1, sql_auto_is_null=0;
SET @undo_autocommit=@@autocommit, group_concat_max_len=1048576;
SET @c=IF(@@time_zone='+00:00' AND @@character_set_client='utf8mb4',_binary'',NULL), @conflicts=0, @tolerated=0, @found=NULL, @first_conflict='', @outcome='nothing was changed', @advice=' (see --conflicts=skip)';
SET @list_conflicts='SELECT CONCAT(CASE LEFT(line,1) WHEN \'0\' THEN \'row changed or missing in \' WHEN \'=\' THEN \'row exists again in \' WHEN \'+\' THEN \'row exists again in \' WHEN \'<\' THEN \'child rows still refer to \' ELSE \'a unique or foreign key refuses the row in \' END,CONVERT(SUBSTR(line,LOCATE(\' \',line)+1) USING utf8mb4),IF(LEFT(line,1)=\'+\',\' (or a unique or foreign key refuses it)\',\'\')) AS conflict FROM (SELECT n,CONVERT(SUBSTRING_INDEX(SUBSTRING_INDEX(@c,\'\\n\',n),\'\\n\',-1) USING utf8mb4) COLLATE utf8mb4_bin AS line FROM (SELECT a.n*4096+b.n*256+c.n*16+d.n+1 AS n FROM (SELECT 0 n UNION SELECT 1 UNION SELECT 2 UNION SELECT 3 UNION SELECT 4 UNION SELECT 5 UNION SELECT 6 UNION SELECT 7 UNION SELECT 8 UNION SELECT 9 UNION SELECT 10 UNION SELECT 11 UNION SELECT 12 UNION SELECT 13 UNION SELECT 14 UNION SELECT 15) a,(SELECT 0 n UNION SELECT 1 UNION SELECT 2 UNION SELECT 3 UNION SELECT 4 UNION SELECT 5 UNION SELECT 6 UNION SELECT 7 UNION SELECT 8 UNION SELECT 9 UNION SELECT 10 UNION SELECT 11 UNION SELECT 12 UNION SELECT 13 UNION SELECT 14 UNION SELECT 15) b,(SELECT 0 n UNION SELECT 1 UNION SELECT 2 UNION SELECT 3 UNION SELECT 4 UNION SELECT 5 UNION SELECT 6 UNION SELECT 7 UNION SELECT 8 UNION SELECT 9 UNION SELECT 10 UNION SELECT 11 UNION SELECT 12 UNION SELECT 13 UNION SELECT 14 UNION SELECT 15) c,(SELECT 0 n UNION SELECT 1 UNION SELECT 2 UNION SELECT 3 UNION SELECT 4 UNION SELECT 5 UNION SELECT 6 UNION SELECT 7 UNION SELECT 8 UNION SELECT 9 UNION SELECT 10 UNION SELECT 11 UNION SELECT 12 UNION SELECT 13 UNION SELECT 14 UNION SELECT 15) d WHERE a.n*4096<@lines AND b.n*256<@lines AND c.n*16<@lines) numbers WHERE n<=@lines) found GROUP BY line ORDER BY MIN(n)';
PREPARE count_conflicts FROM 'SET @first_conflict=IF(@first_conflict=\'\' AND @c>\'\',CONCAT(CASE LEFT(SUBSTRING_INDEX(@c,\'\\n\',1),1) WHEN \'0\' THEN \'row changed or missing in \' WHEN \'=\' THEN \'row exists again in \' WHEN \'+\' THEN \'row exists again in \' WHEN \'<\' THEN \'child rows still refer to \' ELSE \'a unique or foreign key refuses the row in \' END,CONVERT(SUBSTR(SUBSTRING_INDEX(@c,\'\\n\',1),LOCATE(\' \',SUBSTRING_INDEX(@c,\'\\n\',1))+1) USING utf8mb4),IF(LEFT(SUBSTRING_INDEX(@c,\'\\n\',1),1)=\'+\',\' (or a unique or foreign key refuses it)\',\'\')),@first_conflict), @conflicts=@conflicts+LENGTH(@c)-LENGTH(REPLACE(@c,\'\\n\',\'\')), @c=LEFT(@c,0)';
PREPARE stop_unless_well FROM 'SET sql_mode=IF(@c=\'\' AND @conflicts<=@tolerated,@@sql_mode,CONCAT(\'binlogconv: \',IF(@c IS NULL OR @first_conflict=\'\',CONCAT(\'a statement failed; \',@outcome),CONCAT(@conflicts,IF(@conflicts=1,\' conflict; \',\' conflicts; \'),@outcome,@advice,\': \',@first_conflict))))';
SET sql_mode=IF(NOT EXISTS(SELECT 1 FROM information_schema.triggers WHERE event_object_schema='shop' AND event_object_table='orders'),@@sql_mode,'binlogconv: shop.orders has a trigger that would fire twice: drop it or convert with a --schema that has it or with --rows=binlog');
SET @c=IF(ROW_COUNT()<0,NULL,@c);
SET sql_mode=IF(NOT EXISTS(SELECT 1 FROM information_schema.tables WHERE table_schema='shop' AND table_name='orders' AND engine IN (SELECT engine FROM information_schema.engines WHERE transactions='NO')),@@sql_mode,'binlogconv: shop.orders has no transactions: convert with a --schema that says so');
SET @c=IF(ROW_COUNT()<0,NULL,@c);
SET sql_mode=IF(NOT EXISTS(SELECT 1 FROM information_schema.referential_constraints r WHERE unique_constraint_schema='shop' AND referenced_table_name='orders' AND (delete_rule NOT IN ('RESTRICT','NO ACTION') OR update_rule NOT IN ('RESTRICT','NO ACTION') AND EXISTS(SELECT 1 FROM information_schema.key_column_usage k WHERE referenced_table_schema='shop' AND referenced_table_name='orders' AND k.constraint_name=r.constraint_name AND LOWER(referenced_column_name) IN ('',LOWER('state'),LOWER('total'))))),@@sql_mode,'binlogconv: shop.orders is the parent of a cascading foreign key: convert with a --schema that has it');
SET @c=IF(ROW_COUNT()<0,NULL,@c);
SET sql_mode=IF(NOT EXISTS(SELECT 1 FROM information_schema.triggers WHERE event_object_schema='shop' AND event_object_table='samples'),@@sql_mode,'binlogconv: shop.samples has a trigger that would fire twice: drop it or convert with a --schema that has it or with --rows=binlog');
SET @c=IF(ROW_COUNT()<0,NULL,@c);
SET sql_mode=IF(NOT EXISTS(SELECT 1 FROM information_schema.tables WHERE table_schema='shop' AND table_name='samples' AND engine IN (SELECT engine FROM information_schema.engines WHERE transactions='NO')),@@sql_mode,'binlogconv: shop.samples has no transactions: convert with a --schema that says so');
SET @c=IF(ROW_COUNT()<0,NULL,@c);
SET sql_mode=IF((SELECT SUM(`tiny`=255 AND `big`=-9223372036854775808 AND `ratio`=0.1e0 AND CAST(`flags` AS UNSIGNED)=5 AND `bits`=513 AND `day`='2020-01-02' AND `opens`='-01:02:03.004' AND `seen`='2021-03-04 05:06:07.000008' AND `built`=1999 AND CAST(`code` AS BINARY)=_binary'a\0\0\0' AND CAST(`tags` AS BINARY)=_binary'{"a": [1, "two", null]}')>=2 FROM `shop`.`samples`) IS NOT TRUE,@@sql_mode,'binlogconv: shop.samples has no key and twins that a second run would delete: to run once convert with --allow=duplicate-rows');
SET @c=IF(ROW_COUNT()<0,NULL,@c);
SET sql_mode=IF(NOT EXISTS(SELECT 1 FROM information_schema.referential_constraints r WHERE unique_constraint_schema='shop' AND referenced_table_name='samples' AND (delete_rule NOT IN ('RESTRICT','NO ACTION'))),@@sql_mode,'binlogconv: shop.samples is the parent of a cascading foreign key: convert with a --schema that has it');
SET @c=IF(ROW_COUNT()<0,NULL,@c);
SET sql_mode=IF(NOT EXISTS(SELECT 1 FROM information_schema.triggers WHERE event_object_schema='shop' AND event_object_table='customers'),@@sql_mode,'binlogconv: shop.customers has a trigger that would fire twice: drop it or convert with a --schema that has it or with --rows=binlog');
SET @c=IF(ROW_COUNT()<0,NULL,@c);
SET sql_mode=IF(NOT EXISTS(SELECT 1 FROM information_schema.tables WHERE table_schema='shop' AND table_name='customers' AND engine IN (SELECT engine FROM information_schema.engines WHERE transactions='NO')),@@sql_mode,'binlogconv: shop.customers has no transactions: convert with a --schema that says so');
SET @c=IF(ROW_COUNT()<0,NULL,@c);
SET sql_mode=IF(NOT EXISTS(SELECT 1 FROM information_schema.referential_constraints r WHERE unique_constraint_schema='shop' AND referenced_table_name='customers' AND (FALSE OR update_rule NOT IN ('RESTRICT','NO ACTION') AND EXISTS(SELECT 1 FROM information_schema.key_column_usage k WHERE referenced_table_schema='shop' AND referenced_table_name='customers' AND k.constraint_name=r.constraint_name AND LOWER(referenced_column_name) IN ('',LOWER('city'))))),@@sql_mode,'binlogconv: shop.customers is the parent of a cascading foreign key: convert with a --schema that has it');
SET @c=IF(ROW_COUNT()<0,NULL,@c);
EXECUTE stop_unless_well;
SET @undo_step=IF(@c='' AND @conflicts<=@tolerated,'DO 0','SET SESSION TRANSACTION READ ONLY');
PREPARE undo_step FROM @undo_step;
EXECUTE undo_step;
SET @c=IF(ROW_COUNT()<0,NULL,@c);
SET autocommit=0;
SET TRANSACTION ISOLATION LEVEL REPEATABLE READ;
START TRANSACTION WITH CONSISTENT SNAPSHOT;
SET @c=IF(ROW_COUNT()<0,NULL,@c);
SAVEPOINT binlogconv;
INSERT IGNORE INTO `shop`.`samples` (`tiny`,`big`,`ratio`,`flags`,`bits`,`day`,`opens`,`seen`,`built`,`code`,`tags`) VALUES (0,NULL,NULL,'',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
SET @c=CONCAT(@c,ELT(ROW_COUNT()+1,'1 shop.samples: tiny=0 AND big IS NULL AND ratio IS NULL AND CAST(flags AS UNSIGNED)=0 AND bits IS NULL AND day IS NULL AND opens IS NULL AND seen IS \n',''));
INSERT IGNORE INTO `shop`.`orders` (`id`,`customer`,`state`,`total`,`note`,`placed`) VALUES (2,2,'new',120.00,'C:\\gifts 🎁','2024-02-12 14:31:00');
SET @c=CONCAT(@c,ELT(ROW_COUNT()+1,'+ shop.orders: id=2\n',''));
UPDATE `shop`.`customers` SET `city`=NULL WHERE `id`=2 AND CAST(`city` AS BINARY)=_binary'Paris';
SET @c=CONCAT(@c,ELT(ROW_COUNT()+1,'0 shop.customers: id=2\n',''));
DELETE FROM `shop`.`samples` WHERE `tiny`=0 AND `big` IS NULL AND `ratio` IS NULL AND CAST(`flags` AS UNSIGNED)=0 AND `bits` IS NULL AND `day` IS NULL AND `opens` IS NULL AND `seen` IS NULL AND `built` IS NULL AND `code` IS NULL AND `tags` IS NULL LIMIT 1;
SET @c=CONCAT(@c,ELT(ROW_COUNT()+1,'0 shop.samples: tiny=0 AND big IS NULL AND ratio IS NULL AND CAST(flags AS UNSIGNED)=0 AND bits IS NULL AND day IS NULL AND opens IS NULL AND seen IS \n',''));
DELETE FROM `shop`.`samples` WHERE `tiny`=255 AND `big`=-9223372036854775808 AND `ratio`=0.1e0 AND CAST(`flags` AS UNSIGNED)=5 AND `bits`=513 AND `day`='2020-01-02' AND `opens`='-01:02:03.004' AND `seen`='2021-03-04 05:06:07.000008' AND `built`=1999 AND CAST(`code` AS BINARY)=_binary'a\0\0\0' AND CAST(`tags` AS BINARY)=_binary'{"a": [1, "two", null]}' LIMIT 1;
SET @c=CONCAT(@c,ELT(ROW_COUNT()+1,'0 shop.samples: tiny=255 AND big=-9223372036854775808 AND ratio=0.1e0 AND CAST(flags AS UNSIGNED)=5 AND bits=513 AND day="2020-01-02" AND opens="-01:02:\n',''));
UPDATE `shop`.`orders` SET `state`='new', `total`=9.90 WHERE `id`=1 AND `state`='paid' AND `total`=14.85;
SET @c=CONCAT(@c,ELT(ROW_COUNT()+1,'0 shop.orders: id=1\n',''));
SET @undo_step=IF(@c>'',@list_conflicts,'DO 0'), @lines=LENGTH(@c)-LENGTH(REPLACE(@c,'\n',''));
PREPARE undo_step FROM @undo_step;
EXECUTE undo_step;
EXECUTE count_conflicts;
RELEASE SAVEPOINT binlogconv;
SET @c=IF(ROW_COUNT()<0,NULL,@c);
SET @undo_step=IF(@c='' AND @conflicts<=@tolerated,'COMMIT','DO 0');
PREPARE undo_step FROM @undo_step;
EXECUTE undo_step;
SET @c=IF(ROW_COUNT()<0,NULL,@c);
ROLLBACK;
SET autocommit=IFNULL(@undo_autocommit,1);
SET SESSION TRANSACTION READ WRITE;
EXECUTE stop_unless_well;
-- The script is whole: it takes back 6 row changes in 3 transactions of 2 logs.
