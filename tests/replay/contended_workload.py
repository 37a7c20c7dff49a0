"""Seeded transactions that keep changing the same few rows, on tables whose keys depend on the order of changes.

Many of the statements fail on a key, which leaves the log with all that the keys allow.
"""
import random

TABLES = """
CREATE TABLE plain (id INT PRIMARY KEY, a INT, b VARCHAR(10), at TIMESTAMP NULL ON UPDATE CURRENT_TIMESTAMP,
  twice INT AS (a * 2) STORED);
CREATE TABLE counted (id INT AUTO_INCREMENT PRIMARY KEY, a INT, b VARCHAR(10) DEFAULT 'none', UNIQUE (a));
CREATE TABLE named (id VARCHAR(5) COLLATE utf8mb4_general_ci PRIMARY KEY, a INT,
  b VARCHAR(10) COLLATE utf8mb4_general_ci, UNIQUE (b(1))) CHARSET utf8mb4;
CREATE TABLE derived (id INT, part INT NOT NULL DEFAULT 0, a INT, b VARCHAR(10), rest INT AS (a % 5) VIRTUAL,
  PRIMARY KEY (id, part), UNIQUE (rest));
CREATE TABLE keyless (id INT, a INT, b VARCHAR(10));
CREATE TABLE parent (id INT PRIMARY KEY, a INT, b VARCHAR(10));
CREATE TABLE child (id INT PRIMARY KEY, a INT, b VARCHAR(10), FOREIGN KEY (a) REFERENCES parent (id) {actions});
CREATE TABLE leaf (id INT, a INT, b VARCHAR(10), FOREIGN KEY (a) REFERENCES child (id) {actions});
CREATE TABLE tree (id INT PRIMARY KEY, a INT, b VARCHAR(10), FOREIGN KEY (a) REFERENCES tree (id) {actions});
"""
NAMES = ["plain", "counted", "named", "derived", "keyless", "parent", "child", "leaf", "tree"]
CASCADES = ["ON DELETE CASCADE ON UPDATE CASCADE", "ON DELETE SET NULL ON UPDATE SET NULL", "ON DELETE CASCADE"]
WORDS = ["a", "A", "a ", "á", "b", "B", "bb", "c", "d", "e"]


class Workload:
    """With `reversible`, an undo can take it back: it has full row images and no cascades."""

    def __init__(self, seed, reversible):
        self.random = random.Random(seed)
        self.images = ["FULL"] if reversible else self.pick(["FULL"], ["FULL"], ["MINIMAL"], ["FULL", "MINIMAL"])
        self.tables = TABLES.format(actions="" if reversible else self.pick("", *CASCADES))

    def pick(self, *choices):
        return self.random.choice(choices)

    def value(self, table, column):
        if column == "b" or (table, column) == ("named", "id"):
            return f"'{self.pick(*WORDS)}'"
        may_be_null = column == "a" or table == "counted"
        return "NULL" if may_be_null and self.random.random() < 0.2 else str(self.random.randint(1, 8))

    def statement(self, table):
        def value(column):
            return self.value(table, column)

        columns = self.pick(["id", "a", "b"], ["id", "a", "b"], ["id", "a"])
        if table == "tree":  # No server deletes a row that was inserted as its own parent.
            columns = ["id", "b"]
        rows = ", ".join(f"({', '.join(map(value, columns))})" for _ in range(self.pick(1, 1, 4)))
        where = self.pick(*[f"id = {value('id')}"] * 3, f"id > {value('id')}")
        order = self.pick("id", "id DESC", "a", "a DESC", "b")
        change = self.pick(f"a = {value('a')}", f"b = {value('b')}", f"b = {value('b')}", "a = a + 1", "a = a - 1",
                           f"a = {value('a')}, b = {value('b')}")
        return self.pick(
            *[f"INSERT IGNORE INTO {table} ({', '.join(columns)}) VALUES {rows}"] * 4,
            *[f"UPDATE {table} SET {change} WHERE {where} ORDER BY {order}"] * 8,
            f"UPDATE {table} SET id = {value('id')} WHERE {where}",
            f"INSERT INTO {table} ({', '.join(columns)}) VALUES {rows} ON DUPLICATE KEY UPDATE b = {value('b')}",
            *[f"DELETE FROM {table} WHERE {where} ORDER BY {order}"] * 2)

    def transactions(self, count):
        def transaction():
            statements = "".join(self.statement(self.pick(*NAMES)) + ";\n" for _ in range(self.pick(1, 2, 5)))
            return f"SET binlog_row_image={self.pick(*self.images)}; BEGIN;\n{statements}COMMIT;\n"
        return "".join(transaction() for _ in range(count))
