-- Partial JSON updates with every kind of path, with and without the old document in the log.
-- only: mysql80 mysql84 mysql9
-- no-undo: partial
CREATE TABLE t (id INT PRIMARY KEY, j JSON);
INSERT INTO t SELECT n, JSON_OBJECT('pad', REPEAT('x', n * 40000), 's', 'scalar', 'n', -5, 'l', JSON_ARRAY(1, -2, 70000,
  JSON_OBJECT('é', 'long value')), _utf8mb4 X'220a015c', 'long value', '', 1) FROM (SELECT 1 n UNION SELECT 2) n;
-- window
SET binlog_row_value_options = PARTIAL_JSON;
UPDATE t SET j = JSON_SET(j, '$.l[last]."é"', 'short', '$.l[last-1]', 3, '$.""', 2);
UPDATE t SET j = JSON_SET(j, CONCAT('$.', JSON_QUOTE(_utf8mb4 X'220a015c')), 1.5, '$.s[0]', 'one');
UPDATE t SET j = JSON_SET(j, '$.new', JSON_ARRAY(0.1e0), '$.new[7]', 'end', '$.n[1]', 6, '$.a', NULL);
UPDATE t SET j = JSON_SET(j, '$.l[last-9]', 'first', '$.a[last-1]', 'before');
UPDATE t SET j = JSON_SET(JSON_REMOVE(j, '$.l[last]', '$.s', '$.l[0][0]', '$.l[0]'), '$.s', 'again');
SET binlog_row_image = MINIMAL;
UPDATE t SET j = JSON_SET(JSON_REMOVE(j, '$.new[0]'), '$.s', 2.50, '$.l[9]', true, '$.z', 1e0);
