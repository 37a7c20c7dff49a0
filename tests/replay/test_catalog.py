"""After seeded random DDL the catalog agrees with information_schema.

Each round converts one log, from the schema that the round before saved. The server then loads what was saved
under other database names, and so describes both its own tables and ours. Every table also gets a row, which
has to come out with the server's column names. CATALOG_SEEDS=FIRST-LAST chooses the seeds.
"""
import itertools
import os
import random
import re

import servers
from servers import harness, quote

DATABASES = ["one", "two"]
TABLES = [f"{database}.t{number}" for database in DATABASES for number in range(4)]
NAMES = ["a", "b", "c", "e", "f", "g", "h", "key", "Größe", "x`y", "first", "comment"]
CHARSETS = ["latin1", "utf8", "utf8mb4", "gbk", "ascii", "ucs2"]  # MariaDB garbles labels that it converts to the last.
ROUNDS = 6

NUMBERS = ["INT", "INTEGER(5)", "TINYINT", "INT2", "MIDDLEINT", "INT8", "DEC", "NUMERIC(20)", "FIXED(9,3)", "FLOAT",
           "FLOAT(30)", "FLOAT(7,2)", "REAL", "DOUBLE PRECISION"]
TEXTS = ["CHAR", "CHARACTER(7)", "CHAR VARYING(30)", "VARCHAR(100)", "TINYTEXT", "TEXT", "TEXT(100)", "TEXT(30000)",
         "LONG", "LONG VARCHAR", "LONGTEXT", "ENUM('a ','it''s',\"b\\\\\",x'41')",
         "SET('1','2','3','4','5','6','7','8','9')"]
OTHERS = ["BOOL", "BIT", "BIT(17)", "YEAR", "DATE", "TIME(3)", "DATETIME", "DATETIME(6) ON UPDATE NOW(6)", "TIMESTAMP",
          "TIMESTAMP(2)", "TIMESTAMP DEFAULT '2020-01-01'", "BINARY(3)", "VARBINARY(300)", "BLOB(300)", "JSON", "POINT",
          "LONG VARBINARY", "NCHAR(4)", "NATIONAL VARCHAR(9)", "CHAR(5) BYTE", "CHAR(5) ASCII", "CHAR(5) UNICODE"]


class Generator:
    """Statements that mostly fit the tables. The server refuses the others, and does not log them."""

    def __init__(self, seed, flavor):
        self.random, self.flavor, self.mariadb = random.Random(seed), flavor, flavor.startswith("mariadb")
        self.columns, self.keys, self.foreign_keys = {}, {}, {}

    def pick(self, *choices):
        return self.random.choice(choices)

    def maybe(self, text, chance=0.3):
        return text if self.random.random() < chance else ""

    def condition(self, words):
        return self.maybe(words, 0.3 * self.mariadb)

    def spell(self, name):
        return quote(self.pick(name, name, name.capitalize()))

    def old(self, table):
        return self.spell(self.pick(*self.columns.get(table) or NAMES))

    def new(self, table):
        free = [name for name in NAMES if name.lower() not in map(str.lower, self.columns.get(table, []))]
        return self.spell(self.pick(*free or NAMES) if self.random.random() < 0.85 else self.pick(*NAMES))

    def charset(self):
        name = self.pick(*CHARSETS)
        return self.pick(f" CHARACTER SET {name}", f" CHARSET {name}", f" COLLATE {name}_bin")

    def column(self):
        kind = self.pick(self.pick(*NUMBERS) + self.maybe(self.pick(" UNSIGNED", " ZEROFILL", " SIGNED")), "INT", "INT",
                         self.pick(*TEXTS) + self.maybe(self.pick(self.charset(), " CHARSET binary", " BINARY")),
                         self.pick(*OTHERS, *["UUID", "INET6", "TEXT COMPRESSED"] * self.mariadb))
        if self.random.random() < 0.05:
            return f"INT AS (1 + 1) {self.pick('VIRTUAL', 'STORED', '')}"
        keyable = not re.search("TEXT|BLOB|LONG|JSON|POINT", kind) or self.mariadb
        return (kind + self.maybe(self.pick(" NOT NULL", " NOT NULL", " NULL"), 0.5)
                + self.maybe(" UNIQUE", 0.12 * keyable) + self.maybe(" COMMENT 'NOT NULL, KEY (x)'", 0.1))

    def key(self, names):
        parts = ",".join(self.random.sample(names, min(len(names), self.pick(1, 1, 2))))
        name = self.maybe(quote(self.pick(*NAMES)))
        return self.pick(f"PRIMARY KEY ({parts})", f"UNIQUE {name} ({parts})", f"KEY {name} ({parts})",
                         f"CONSTRAINT {name} UNIQUE KEY ({parts})")

    def foreign_key(self, column):
        actions = [self.maybe(f" ON {event} {self.pick('CASCADE', 'SET NULL', 'NO ACTION')}", 0.5)
                   for event in ("DELETE", "UPDATE")]
        parent = self.pick(*[table for table in TABLES if table in self.columns] or TABLES)
        name = self.maybe(f"CONSTRAINT f{self.random.randrange(1000)} ")
        return f"{name}FOREIGN KEY ({column}) REFERENCES {parent} ({self.pick('id', 'ident')}){''.join(actions)}"

    def create(self, table):
        if self.random.random() < 0.2:
            return f"CREATE TABLE {table} LIKE {self.pick(*TABLES)}"
        names = [quote(name) for name in self.random.sample(NAMES, self.pick(2, 3, 5))]
        elements = ["id INT" + self.pick(" PRIMARY KEY", " KEY", " UNIQUE", " NOT NULL UNIQUE"), "parent INT"]
        elements += [f"{name} {self.column()}" for name in names]
        elements += filter(None, [self.maybe(self.key(names)), self.maybe(self.foreign_key("parent"))])
        return f"CREATE TABLE {self.maybe('IF NOT EXISTS ')}{table} ({', '.join(elements)}){self.maybe(self.charset())}"

    def clause(self, table):
        old, new = self.old(table), self.new(table)
        place = self.maybe(self.pick(" FIRST", f" AFTER {self.old(table)}", f" AFTER {self.old(table)}"), 0.5)
        there, absent = self.condition("IF EXISTS "), self.condition("IF NOT EXISTS ")
        key = quote(self.pick(*self.keys.get(table) or NAMES))
        return self.pick(
            f"ADD {absent}{new} {self.column()}{place}", f"ADD COLUMN {absent}{new} {self.column()}{place}",
            f"ADD ({new} {self.column()}, {self.new(table)} INT)", f"DROP {there}{old}", f"DROP COLUMN {there}{new}",
            f"MODIFY {there}{old} {self.column()}{place}", f"CHANGE {there}{old} {new} {self.column()}{place}",
            f"DROP {old}, ADD {absent}{old} BIGINT{place}", f"ADD {new} INT, MODIFY {old} INT AFTER {new}",
            f"CHANGE {old} {new} INT, ADD {old} INT{place}", f"ADD {new} INT FIRST, MODIFY {there}{new} DATE{place}",
            self.pick("CHANGE id ident INT NOT NULL", "CHANGE ident id INT NOT NULL"),
            f"RENAME COLUMN {old} TO {new}", "ADD " + self.key([old, self.old(table)]), f"DROP KEY {there}{key}",
            "DROP PRIMARY KEY", f"RENAME INDEX {key} TO {new}", "ADD " + self.foreign_key("parent"),
            f"DROP FOREIGN KEY {quote(self.pick(*self.foreign_keys.get(table) or NAMES))}",
            f"CONVERT TO CHARACTER SET {self.pick(*CHARSETS[:-1])}", "DEFAULT" + self.charset(),
            self.pick(f"RENAME {self.pick('TO', 'AS', '')} {self.pick(*TABLES)}", "ENGINE=InnoDB COMMENT 'x'", "FORCE"))

    def statement(self, table):
        if table not in self.columns:
            return self.create(table)
        other = self.pick(*TABLES)
        if self.random.random() < 0.8:
            clauses = [self.clause(table) for _ in range(self.pick(1, 1, 2, 3))]
            # Beside these the catalog leaves a size or a character set open.
            if re.search("TEXT|BLOB|LONG|JSON|DEFAULT C", "".join(clauses)):
                clauses = [clause for clause in clauses if not clause.startswith("CONVERT")]
            return f"ALTER TABLE {table} {', '.join(clauses)}"
        return self.pick(f"DROP TABLE {table}", f"RENAME TABLE {table} TO {other}",
                         f"RENAME TABLE {table} TO one.parked, {other} TO {table}, one.parked TO {other}",
                         f"CREATE {self.maybe('UNIQUE ')}INDEX {self.new(table)} ON {table} ({self.old(table)})",
                         f"DROP INDEX {quote(self.pick(*self.keys.get(table) or NAMES))} ON {table}",
                         f"ALTER DATABASE {self.pick(*DATABASES)}{self.charset()}")


class RandomDdl(servers.ServerTest):
    maxDiff = None

    def by_table(self, query, prefix=""):
        """The rows of a query on the test's databases, or on their copies, which starts with database and table."""
        names = ",".join(f"'{prefix}{name}'" for name in DATABASES)
        rows = self.server.rows(query.format(names))
        return {table: [row[2:] for row in group] for table, group in itertools.groupby(
            rows, lambda row: f"{row[0].removeprefix(prefix)}.{row[1]}")}

    def describe(self, prefix):
        columns = self.by_table(
            "SELECT table_schema, table_name, column_name, column_type, is_nullable, character_set_name, "
            "extra LIKE '%on update%', extra LIKE '%VIRTUAL%', extra LIKE '%STORED%' FROM information_schema.columns "
            "WHERE table_schema IN ({}) ORDER BY 1, 2, ordinal_position", prefix)
        keys = self.by_table(
            "SELECT table_schema, table_name, LOWER(index_name), non_unique, LOWER(column_name) "
            "FROM information_schema.statistics WHERE table_schema IN ({}) ORDER BY 1, 2, 3, seq_in_index", prefix)
        foreign_keys = self.by_table(
            "SELECT k.table_schema, k.table_name, constraint_name, LOWER(column_name), "
            "RIGHT(referenced_table_schema, 3), "
            "k.referenced_table_name, LOWER(referenced_column_name), REPLACE(delete_rule, 'NO ACTION', 'RESTRICT'), "
            "REPLACE(update_rule, 'NO ACTION', 'RESTRICT') FROM information_schema.key_column_usage k JOIN "
            "information_schema.referential_constraints USING (constraint_schema, constraint_name) "
            "WHERE k.table_schema IN ({}) ORDER BY 1, 2, 3", prefix)
        return columns, keys, foreign_keys

    def load_copy(self, saved):
        script = re.sub(r"`(one|two)`(?=[. ;])", r"`copy_\1`", saved.read_text())
        try:
            self.server.execute("SET sql_log_bin=0, foreign_key_checks=0, sql_mode='';"
                                "DROP DATABASE IF EXISTS copy_one; DROP DATABASE IF EXISTS copy_two;" + script)
        except servers.Failure as failure:
            self.fail("\n".join([str(failure), script, *self.history]))

    def play_round(self, generator, start, schema):
        # MySQL logs explicit_defaults_for_timestamp only with a statement that names the type.
        statements = ["CREATE TABLE d.clock (at TIMESTAMP)", "DROP TABLE d.clock", *start]
        statements += [generator.statement(table) for table in generator.random.sample(TABLES * 2, 14)]
        rows = [f"INSERT IGNORE INTO {table} () VALUES (); DELETE FROM {table}" for table in TABLES]
        script = "SET sql_mode='';\n" + "".join(f"{statement};\n" for statement in statements)
        self.server.rotate()
        for part in (script, "SET sql_mode=''; " + ";\n".join(rows) + ";"):
            servers.attempt(*self.server.client("--force", "--default-character-set=utf8mb4"), stdin=part.encode())
            if part is script:
                ddl_end = int(self.server.rows("SHOW BINARY LOGS")[-1][1])
        log, saved = self.server.rotate(), self.folder / "saved.sql"
        changes = harness.json_lines(*schema, "--save-schema", saved, log)
        self.history += [change["sql"] for change in changes if change["op"] == "statement"]
        story = "\n".join(self.history)

        self.assertNotIn("DO 'unknown", saved.read_text(), story)
        self.load_copy(saved)
        wanted = self.describe("")
        for ours, theirs in zip(self.describe("copy_"), wanted):
            for table in TABLES:
                self.assertEqual(ours.get(table), theirs.get(table), f"{table} after\n{story}")
        generator.columns, generator.keys, generator.foreign_keys = (
            {table: [row[0] for row in rows] for table, rows in facts.items()} for facts in wanted)
        inserts = [change for change in changes if change["op"] == "insert" and change["pos"] >= ddl_end]
        for change in inserts:
            names = [name for name in change["after"] if not name.startswith("DB_ROW_HASH")]
            self.assertEqual(names, generator.columns[f"{change['db']}.{change['table']}"], story)
        return saved, len(inserts)

    def play(self, seed):
        self.server.clear()
        self.history = []
        generator, schema, rows = Generator(seed, self.flavor), [], 0
        start = [f"CREATE DATABASE {name}{generator.maybe(generator.charset())}" for name in DATABASES]
        for number in range(ROUNDS):
            saved, count = self.play_round(generator, start, schema)
            start, schema, rows = [], ["--schema", saved.rename(self.folder / f"{number}.sql")], rows + count
        self.assertGreater(rows, ROUNDS)

    def test_seeds(self):
        first, last = map(int, os.environ.get("CATALOG_SEEDS", "1-3").split("-"))
        for seed in range(first, last + 1):
            with self.subTest(seed=seed):
                self.play(seed)


class RealDumps(servers.ServerTest):
    SETUP = """CREATE TABLE `t;\nu` (`id` INT PRIMARY KEY, `x;\ny` TEXT CHARSET latin1, `é` ENUM('ü', 'it''s'))
            CHARSET utf8;
        INSERT INTO `t;\nu` VALUES (1, ';\nCREATE TABLE t (x INT);\n', 1), (2, '\\\\', 2);
        CREATE TABLE t (id INT PRIMARY KEY, a INT, b INT); CREATE TABLE audited (n INT);
        CREATE VIEW v AS SELECT a FROM t;
        SET sql_mode='ANSI_QUOTES,NO_BACKSLASH_ESCAPES';
        CREATE TRIGGER g BEFORE INSERT ON "audited" FOR EACH ROW SET NEW.n = LENGTH('\\ ');
        CREATE PROCEDURE p() DROP TABLE t;"""
    CHANGE = "INSERT INTO t (id, a, b) VALUES (1, 10, 20); DELETE FROM t"
    MOVE = "ALTER TABLE t MODIFY a INT AFTER b"

    def dump(self, *options):
        """Of the database d, written straight to a file as a user would."""
        path = self.folder / "dump.sql"
        servers.run(servers.tool(self.flavor, "mysqldump"), *self.server.login, "--routines", *options,
                    f"--result-file={path}", "d")
        return path

    def inserted(self, dump, *logs):
        return [change["after"] for change in harness.json_lines("--schema", dump, *logs) if change["op"] == "insert"]

    def test_every_style_of_dump(self):
        self.server.execute(self.SETUP)
        log = self.server.record("INSERT INTO `t;\nu` VALUES (3, 'ß', 1); INSERT INTO audited VALUES (1);"
                                 + self.CHANGE)
        for options in ("", "--no-data", "--compact", "--skip-comments --databases", "--compatible=ansi",
                        "--complete-insert --skip-extended-insert", "--default-character-set=latin1 --replace"):
            with self.subTest(options):
                dump = self.dump(*options.split())
                self.assertEqual(self.inserted(dump, log),
                                 [{"id": 3, "x;\ny": "ß", "é": "ü"}, {"n": 2}, {"id": 1, "a": 10, "b": 20}])
                self.assertRegex(harness.run("--schema", dump, log).stderr, b"audited.*BINLOG.*trigger")

    def test_a_table_does_not_take_a_character_set_that_the_dump_left_out(self):
        self.server.execute("ALTER DATABASE d CHARSET latin1; CREATE TABLE t (s TEXT) CHARSET utf8mb4")
        log = self.server.record("INSERT INTO t VALUES ('é')")
        self.assertEqual(self.inserted(self.dump("--compatible=ansi", "--databases"), log), [{"s": "é"}])

    def test_a_dump_made_just_after_the_ddl(self):
        self.server.execute(self.SETUP)
        log = self.server.record(f"{self.CHANGE}; {self.MOVE}; {self.CHANGE}")
        for options in ([], ["--source-data=2" if self.flavor in ("mysql84", "mysql9") else "--master-data=2"]):
            self.assertEqual(self.inserted(self.dump(*options), log),
                             [{"@1": 1, "@2": 10, "@3": 20}, {"id": 1, "b": 20, "a": 10}])

    def test_a_dump_made_just_before_the_ddl(self):
        self.server.execute(self.SETUP)
        dump = self.dump()
        log = self.server.record(f"{self.MOVE}; {self.CHANGE}")
        self.assertEqual(self.inserted(dump, log), [{"id": 1, "b": 20, "a": 10}])

    def test_columns_that_the_server_adds_stay_last(self):
        keyed = ("body TEXT, UNIQUE (body)) WITH SYSTEM VERSIONING; SET system_versioning_alter_history=KEEP"
                 if self.server.mariadb else "body TEXT)" if self.flavor == "mysql57" else "body TEXT, KEY ((id + 1)))")
        log = self.server.record(f"CREATE TABLE t (id INT, {keyed};"
                                 "ALTER TABLE t ADD at TIMESTAMP(6) NULL, ADD n BIGINT;"
                                 "INSERT INTO t VALUES (1, 'x', NULL, 7)")
        row = harness.json_lines(log)[-1]["after"]
        self.assertEqual([row[name] for name in ("id", "body", "at", "n")], [1, "x", None, 7])


if __name__ == "__main__":
    servers.main()
