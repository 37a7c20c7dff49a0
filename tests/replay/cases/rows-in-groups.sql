-- Updates of many rows, in which each row changes other columns to values of other forms.
SET sql_mode='ALLOW_INVALID_DATES';
CREATE TABLE t (id INT PRIMARY KEY, small BIGINT, big BIGINT UNSIGNED, exact DECIMAL(65,30), single FLOAT,
  wide DOUBLE, bits BIT(64), built YEAR, day DATE, span TIME(6), stamp TIMESTAMP(3) NULL, choice ENUM('1','a','b'),
  flags SET('x','y'), utf8 VARCHAR(9) CHARSET utf8mb4, narrow CHAR(9) CHARSET utf8, latin VARCHAR(9) CHARSET latin1,
  two VARCHAR(9) CHARSET utf16, raw VARBINARY(9), padded BINARY(3), document JSON, spot GEOMETRY);
INSERT INTO t VALUES
(0, -9223372036854775808, 18446744073709551615, 99999999999999999999999999999999999.999999999999999999999999999999,
 3.402823e38, 1.7976931348623157e308, 18446744073709551615, 0, '0000-00-00', '-838:59:59', 0, '1', 'x,y',
 '🙂 ', 'é', 'é€', '🙂', X'FF00', 'a', '{"a": 1.0}', POINT(1, 2)),
(1, 9223372036854775807, 0, -0.000000000000000000000000000001, -0e0, -0e0, 1, 2155, '2021-02-31', '00:00:00.000001',
 '2038-01-18 00:00:00.999', 'no such', '', X'6101', '', X'E901', 'a', 'é', X'FF', '"1"', POINT(3, 4)),
(2, 1, 9223372036854775807, 1, 0.1, 5e-324, 9223372036854775807, 1901, '9999-12-31', '24:00:00', '2001-02-03', 'b',
 'y', '1', 'ß', 'ÿ', 'é', '', '', JSON_ARRAY(1.50, 'é'), ST_GeomFromText('LINESTRING(0 0,1 1)'));
INSERT INTO t (id) VALUES (3);
CREATE TABLE choices LIKE t;
INSERT INTO choices SELECT * FROM t;
DELETE FROM t;
CREATE TABLE n (i INT PRIMARY KEY);
INSERT INTO n SELECT a.id * 16 + b.id * 4 + c.id FROM choices a, choices b, choices c;
INSERT INTO t (id) SELECT i FROM n;
CREATE TABLE ranks (name VARCHAR(9), part INT, place INT UNIQUE, PRIMARY KEY (name, part));
INSERT INTO ranks SELECT CONCAT('n', i * 7 % 11), i, i * 37 % 64 FROM n;
-- window
SET sql_mode='ALLOW_INVALID_DATES';
UPDATE t JOIN choices c ON c.id = t.id % 4 SET t.small = c.small, t.big = c.big, t.exact = c.exact,
  t.single = c.single, t.wide = c.wide, t.day = c.day, t.span = c.span, t.stamp = c.stamp, t.narrow = c.narrow;
UPDATE t JOIN choices c ON c.id = t.id DIV 2 % 4 SET t.utf8 = c.utf8, t.latin = c.latin, t.raw = c.raw,
  t.padded = c.padded;
UPDATE t JOIN choices c ON c.id = t.id DIV 3 % 4 SET t.bits = c.bits, t.built = c.built;
UPDATE t JOIN choices c ON c.id = t.id DIV 5 % 4 SET t.choice = c.choice, t.flags = c.flags, t.two = c.two;
UPDATE t JOIN choices c ON c.id = t.id % 3 SET t.document = c.document, t.spot = c.spot;
-- Every row changes, and most keep most of their values.
UPDATE t JOIN choices c ON c.id = t.id DIV 4 % 4 SET t.small = c.small, t.big = c.big, t.exact = c.exact,
  t.single = c.single, t.wide = c.wide, t.day = c.day, t.span = c.span, t.stamp = c.stamp, t.narrow = 'all';
UPDATE t SET small = id, utf8 = IF(id % 9, utf8, 'ü'), latin = IF(id % 7, latin, 'ü'), raw = IF(id % 5, raw, X'FE'),
  padded = IF(id % 11, padded, 'z');
UPDATE t SET small = -id, bits = IF(id % 9, bits, 5), choice = IF(id % 7, choice, 'a'), two = IF(id % 5, two, 'z'),
  document = IF(id % 11, document, '[]');
-- Only one order gets past the unique key.
UPDATE ranks SET place = place + 1 ORDER BY place DESC;
INSERT INTO n VALUES (100), (101);
INSERT INTO t (id) VALUES (1), (2), (1), (2), (1) ON DUPLICATE KEY UPDATE small = small + 1;
DELETE FROM ranks WHERE part % 3 = 0;
DELETE FROM t WHERE id > 59;
