/*!40101 SET NAMES binary*/;
/*!40014 SET FOREIGN_KEY_CHECKS=0*/;

/*!40103 SET TIME_ZONE='+00:00' */;
CREATE TABLE `t` (
  `id` int(10) unsigned NOT NULL,
  `kind` enum('a|b','it''s','c\\n') DEFAULT NULL COMMENT 'x | y;',
  PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=latin1 COLLATE=latin1_swedish_ci
 PARTITION BY RANGE (`id`)
(PARTITION `low` VALUES LESS THAN (9) COMMENT = 'it\'s' ENGINE = InnoDB,
 PARTITION `high` VALUES LESS THAN MAXVALUE ENGINE = InnoDB);
