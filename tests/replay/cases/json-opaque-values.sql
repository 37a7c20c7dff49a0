-- Values inside a JSON document that no SQL expression gives on every server.
-- only: mysql57 mysql80 mysql84 mysql9
-- allow: opaque
-- no-undo: unspelt
CREATE TABLE s (id INT PRIMARY KEY, b BLOB, f BIT(9), t TIMESTAMP(3) NULL);
CREATE TABLE t (id INT PRIMARY KEY, j JSON);
CREATE VIEW kinds AS SELECT id, JSON_TYPE(JSON_EXTRACT(j, '$[0]')) a FROM t;
INSERT INTO s VALUES (1, REPEAT('b', 114), 257, '2024-02-29 01:02:03.5'), (2, REPEAT('b', 130), 0, NULL);
-- window
INSERT INTO t SELECT id, JSON_ARRAY(b) FROM s;
INSERT INTO t SELECT id + 10, JSON_ARRAY(f) FROM s;
INSERT INTO t SELECT id + 20, JSON_ARRAY(t) FROM s;
INSERT INTO t VALUES (30, JSON_ARRAY(CAST('-838:59:59' AS TIME)));
