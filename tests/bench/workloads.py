"""The SQL behind the benchmark's logs. A workload takes a scale and yields statements for the database `shop`.

At scale 100, oltp and bulk write about 175 MB each, and the other shapes 30 to 50 MB.
"""
import random

SHOP = """
CREATE TABLE orders (id BIGINT UNSIGNED AUTO_INCREMENT PRIMARY KEY, customer INT NOT NULL,
  state ENUM('new','paid','sent'), total DECIMAL(12,2), note VARCHAR(200), placed DATETIME);
CREATE TABLE items (id INT PRIMARY KEY, tiny TINYINT, small SMALLINT, medium MEDIUMINT, big BIGINT,
  price DECIMAL(10,2), ratio FLOAT, score DOUBLE, code CHAR(10), title VARCHAR(50), body TEXT, image BLOB,
  day DATE, seen DATETIME(6), changed TIMESTAMP NULL, opens TIME, built YEAR, tags JSON);
"""
DIGITS = "(SELECT 0 d " + " ".join(f"UNION SELECT {digit}" for digit in range(1, 10)) + ")"
THOUSAND = f"CREATE TEMPORARY TABLE n SELECT a.d * 100 + b.d * 10 + c.d AS i FROM {DIGITS} a, {DIGITS} b, {DIGITS} c;"


def count(scale, per_unit):
    return max(1, round(scale * per_unit))


def order(numbers):
    return (f"({numbers.randrange(10**6)}, 'new', {numbers.random() * 500:.2f}, CONCAT(\"Ring twice; it's for Zoë, "
            f"ref \", '{numbers.randrange(2 * 10**9):x}{numbers.randrange(2 * 10**9):x}'), NOW())")


def oltp(scale):
    """Small transactions on narrow rows: an insert, two updates and sometimes a delete."""
    numbers = random.Random(1)
    for i in range(1, count(scale, 2000) + 1):
        delete = f"DELETE FROM orders WHERE id = {i // 2};" if i % 4 == 0 else ""
        yield f"""BEGIN; INSERT INTO orders (customer, state, total, note, placed) VALUES {order(numbers)};
UPDATE orders SET state = "paid", total = total + 4.95 WHERE id = {i};
UPDATE orders SET state = "sent" WHERE id = {int(i * 0.9) + 1};
{delete} COMMIT;"""


def rotating(scale):
    """The transactions of oltp, with a new log after every 200."""
    for i, transaction in enumerate(oltp(scale), 1):
        yield transaction + " FLUSH BINARY LOGS;" * (i % 200 == 0)


def bulk(scale):
    """Statements of 1,000 rows on a table with a column of every common type."""
    yield THOUSAND
    for first in range(0, count(scale, 3000), 1000):
        yield f"""INSERT INTO items SELECT {first} + i, i % 100, i * 7, i * 911, RAND() * 9e18, RAND() * 1e5, RAND(),
  RAND() * 1e3, LEFT(MD5(i), 8), CONCAT('Größe ', i, ' - kid''s'), REPEAT(CONCAT(MD5(RAND()), ' '), 1 + i % 5),
  UNHEX(SHA1(RAND())), DATE '2020-01-01' + INTERVAL i DAY, NOW(6) - INTERVAL RAND() * 1e13 MICROSECOND,
  NOW() - INTERVAL i HOUR, SEC_TO_TIME(i * 61), 1990 + i % 40,
  JSON_OBJECT('n', i, 'tags', JSON_ARRAY('a', LEFT(MD5(i), 6))) FROM n;
UPDATE items SET price = price * 0.9, small = small + 1 WHERE id BETWEEN {first} AND {first + 499};
DELETE FROM items WHERE id BETWEEN {first + 750} AND {first + 999};"""


def tiny(_):
    yield f"INSERT INTO orders (customer, state, total, note, placed) VALUES {order(random.Random(1))};" * 2


def long_statements(scale):
    numbers = random.Random(1)
    for _ in range(count(scale, 0.8)):
        rows = ",".join(order(numbers) for _ in range(5000))
        yield f"INSERT INTO orders (customer, state, total, note, placed) VALUES {rows};"


def table_of(columns, rows_per_unit, key="PRIMARY KEY", batch=1000):
    """The schema and workload of one table with these (type, expression) columns: inserts, updates and deletes."""
    definitions = ", ".join(f"c{index} {kind}" for index, (kind, _) in enumerate(columns))
    expressions = ", ".join(expression for _, expression in columns)

    def workload(scale):
        yield THOUSAND
        for first in range(0, count(scale, rows_per_unit), batch):
            yield f"""INSERT INTO t SELECT {first} + i, 0, {expressions} FROM n WHERE i < {batch};
UPDATE t SET version = 1 WHERE id BETWEEN {first} AND {first + batch // 4};
DELETE FROM t WHERE id > {first + batch * 3 // 4};"""
    return f"CREATE TABLE t (id INT {key}, version INT, {definitions}, KEY (id));", workload


def text(charset, words):
    return [(f"VARCHAR(100) CHARSET {charset}", f"CONCAT('{words}', i)"),
            (f"TEXT CHARSET {charset}", f"REPEAT(CONCAT('{words} ', FLOOR(RAND() * 1e6)), 1 + i % 12)")]


WIDE = table_of([("INT", "RAND() * 1e6"), ("VARCHAR(12)", "LEFT(MD5(RAND()), 9)"), ("DATE", "CURDATE()"),
                 ("SMALLINT", "IF(i % 3, i, NULL)")] * 100, 120)
BLOBS = table_of([("LONGBLOB", "CONCAT(" + ", ".join(["REPEAT(RANDOM_BYTES(1024), 64)"] * 16) + ")")], 0.2, batch=4)
JSON = table_of([("JSON", """JSON_OBJECT('id', i,
  'user', JSON_OBJECT('name', CONCAT('Zoë "', MD5(i), '"'), 'active', TRUE),
  'tags', JSON_ARRAY('red', 'large', NULL, i * 70000), 'text', REPEAT('lorem ipsum ', i % 20),
  'place', IF(i % 2, JSON_ARRAY(RAND() * 90, RAND() * 180), NULL))""")], 600)
LATIN1 = table_of(text("latin1", "Größe für das Café, très élégant"), 800)
MULTIBYTE = table_of(text("utf8mb4", "数据库的日志🙂") + text("gbk", "数据库的日志乗") + text("sjis", "データの表示ソフト"), 400)
NUMBERS = table_of([("DOUBLE", "RAND() * POW(10, i % 20 - 8)"), ("FLOAT", "RAND() * 1000"),
                    ("DECIMAL(12,2)", "RAND() * 1e8"), ("DECIMAL(38,18)", "RAND() * 1e12")] * 3, 2000)
KEYLESS = table_of([("VARCHAR(40)", "MD5(RAND())"), ("DOUBLE", "RAND()"), ("DATETIME", "NOW()"),
                    ("DECIMAL(10,2)", "RAND() * 1e5"), ("TEXT", "REPEAT('note ', i % 10)")], 2400, key="")

TABLE_COUNT = 3000
MANY_TABLES = "".join(f"CREATE TABLE t{index} (id INT PRIMARY KEY, n{index} BIGINT, note VARCHAR(100)) ENGINE=MyISAM;\n"
                      for index in range(TABLE_COUNT))


def many_tables(scale):
    numbers = random.Random(1)
    for i in range(count(scale, 1000)):
        yield f"INSERT INTO t{numbers.randrange(TABLE_COUNT)} VALUES ({i}, {numbers.getrandbits(40)}, MD5({i}));"


def ddl(scale):
    columns = ", ".join(f"column_{index} VARCHAR(20) NOT NULL DEFAULT '' COMMENT 'the usual words'"
                        for index in range(20))
    for i in range(count(scale, 120)):
        yield f"""CREATE TABLE a{i} (id INT PRIMARY KEY, {columns}) ENGINE=MEMORY;
ALTER TABLE a{i} ADD total DECIMAL(10,2) AFTER id, DROP column_3, MODIFY column_7 VARCHAR(50), ADD INDEX (column_1);
INSERT INTO a{i} (id, total) VALUES (1, 9.90); RENAME TABLE a{i} TO b{i}; DROP TABLE b{i};"""
