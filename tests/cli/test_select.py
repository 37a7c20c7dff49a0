#!/usr/bin/env python3
"""Ranges, filters, --where, --omit-column and --rewrite-db."""
import base64
import re
import unittest

import harness
from harness import Log, convert, json_lines, run

SHOP = harness.TESTDATA / "mysql84"
ROWS = ("--schema", SHOP / "schema.sql", SHOP / "rows.bin")
TABLE = "CREATE TABLE t (id INT, note VARCHAR(100) CHARACTER SET utf8mb4)"


class KeyedLog(Log):
    """A log in whose tables the first column is NOT NULL."""

    def event(self, kind, body, flags=0):
        return super().event(kind, body[:-1] + bytes([body[-1] & ~1]) if kind == 19 else body, flags)


def statements(*texts, database="d"):
    log = Log()
    for text in texts:
        if re.match("(?i)insert|replace|update|delete|select|with", text):
            log.begin().query(text, database).commit()
        else:
            log.query(text, database)
    return bytes(log.stop())


def kept(*arguments, stdin):
    return [row["sql"] for row in json_lines(*arguments, stdin=stdin)]


def changes(*arguments, **options):
    return [f"{row['op']} {row['table']}" for row in json_lines(*arguments, **options)]


def ids(*arguments, **options):
    """The first column of each image of each row."""
    return [[next(iter(row[image].values())) for image in ("before", "after") if image in row]
            for row in json_lines(*arguments, **options)]


class Usage(harness.TestCase):
    def test_bad_values_are_found_before_the_input(self):
        for option, reason in [
                ("--table=(", "--table: bad pattern"), ("--exclude-table=*", "bad pattern"),
                ("--omit-column=[", "bad pattern"), ("--skip=(", "--skip: bad"), ("--stop-before=)", "bad pattern"),
                ("--start-datetime=noon", "not a time"), ("--stop-datetime=2023-02-29 10:00:00", "calendar"),
                ("--stop-datetime=2023-02-01 24:00:00", "not a time"),
                ("--include-gtids=abc:1", "GTID set"), ("--exclude-gtids=0-1", "GTID set"),
                ("--server-id=x", "not a number"), ("--thread-id=4294967296", "not a number"),
                ("--where=id", "COLUMN=VALUE"), ("--where=id>=4", "COLUMN=VALUE"), ("--where==4", "COLUMN=VALUE"),
                ("--rewrite-db=a-", "OLD->NEW"), ("--rewrite-db=a->", "OLD->NEW")]:
            with self.subTest(option):
                self.assert_stops(reason, option, self.folder / "absent", status=2)

    def test_times_around_a_change_of_the_clock(self):
        zone = {"TZ": "CET-1CEST,M3.5.0,M10.5.0/3"}
        self.assert_stops("twice", "--stop-datetime=2023-10-29 02:30:00", status=2, env=zone)
        self.assert_stops("skipped", "--stop-datetime=2023-03-26 02:30:00", status=2, env=zone)

    def test_a_filter_that_matches_nothing_gets_a_note(self):
        for option in ("--database=x", "--table=order", "--exclude-table=x", "--operation=statement", "--server-id=9",
                       "--thread-id=999", "--where=id=999", "--rewrite-db=x->y",
                       "--start-datetime=2100-01-01"):
            with self.subTest(option):
                self.assertIn(b"matched nothing", run(option, *ROWS).stderr)


class Tables(harness.TestCase):
    def test_rows(self):
        self.assertEqual(changes(r"--table=shop\.(orders|samples)", "--exclude-table=.*les",
                                 "--operation=update,delete", *ROWS), ["update orders", "delete orders"])
        self.assertEqual(convert("--database=other", *ROWS), b"")

    def test_statements_go_by_the_tables_that_they_change(self):
        inside = ["INSERT LOW_PRIORITY IGNORE a.t VALUES ('b.t')", "replace into `a` . `t` (x) values (replace(1,2,3))",
                  "INSERT INTO a.t VALUES (1) ON DUPLICATE KEY UPDATE x = 1, y = 2",
                  "UPDATE IGNORE a.t AS b SET b.x = EXTRACT(DAY FROM y), z = 2 ORDER BY x, y",
                  "DELETE b FROM a.t b USE INDEX FOR ORDER BY (i) JOIN a.t c USING (x)",
                  "DELETE FROM b, c.* USING a.t b, (a.t c JOIN a.t e USING (x))",
                  "WITH w AS (SELECT 1) UPDATE a.t SET x = 1", "TRUNCATE a.t", "OPTIMIZE LOCAL TABLE a.t",
                  "CREATE TABLE IF NOT EXISTS a.t (x INT REFERENCES u (x) ON DELETE CASCADE ON UPDATE CASCADE, y INT)",
                  "CREATE TABLE a.t (LIKE u)", "CREATE UNIQUE INDEX i ON a.t (x)", "DROP INDEX i ON a.t",
                  "ALTER TABLE a.t DROP x, RENAME COLUMN y TO z, DROP INDEX i", "DROP TEMPORARY TABLE IF EXISTS a.t",
                  "ANALYZE TABLE a.t UPDATE HISTOGRAM ON x, y", "/*!40000 ALTER TABLE a.t DISABLE KEYS */",
                  "CREATE DEFINER=`u`@`h` TRIGGER a.g BEFORE INSERT ON t FOR EACH ROW DELETE FROM u",
                  "DROP TRIGGER a.g", "WITH v (x) AS (SELECT 1), w AS (TABLE v) UPDATE a.t JOIN w SET x = 1",
                  "CREATE ALGORITHM=MERGE DEFINER=`u`@`h` SQL SECURITY DEFINER VIEW a.t AS SELECT * FROM u"]
        outside = ["INSERT INTO t SELECT * FROM a.t", "UPDATE t SET x = (SELECT x FROM a.t)", "CREATE TABLE u LIKE a.t",
                   "DELETE FROM t /* a.t */ WHERE x = 'FROM a.t'", "GRANT ALL ON a.t TO u", "CREATE USER a",
                   "CREATE PROCEDURE p() BEGIN DROP TABLE a.t; END", "CREATE DATABASE b"]
        for option in (r"--table=a\.t", "--database=a"):
            self.assertEqual(kept(option, stdin=statements(*outside, *inside)), inside)
        self.assertEqual(kept(r"--exclude-table=a\.t", stdin=statements(*outside, *inside)), outside)

    def test_a_pattern_without_a_dot_is_a_table_of_any_database(self):
        texts = [f"TRUNCATE {name}" for name in ("a.t", "b.t", "b.t2", "b.at", "t.u")]
        for option, indexes in (("--table=t", [0, 1]), (r"--table=t\d|u", [2, 4]), ("--table=a.*", [0]),
                                ("--table=[^b]+", [0, 4]), ("--exclude-table=t", [2, 3, 4])):
            self.assertEqual(kept(option, stdin=statements(*texts)), [texts[index] for index in indexes], option)

    def test_databases_and_routines(self):
        texts = ["CREATE DATABASE IF NOT EXISTS a", "ALTER SCHEMA a CHARSET latin1", "DROP FUNCTION IF EXISTS a.f",
                 "SELECT `a`.`f`(1)", "DROP DATABASE a"]
        self.assertEqual(kept("--database=a", stdin=statements(*texts, "ALTER DATABASE CHARSET latin1")), texts)

    def test_statements_that_cannot_be_split(self):
        for text in ("DROP TABLE t, u", "RENAME TABLE t TO u", "ALTER TABLE u RENAME t", "UPDATE t, u SET t.x = u.x",
                     "DELETE t FROM u LEFT JOIN t ON t.x IN (1, 2)", "INSERT INTO t SELECT * FROM (SELECT 1) x, u",
                     "ALTER TABLE t EXCHANGE PARTITION p WITH TABLE u", "CREATE TABLE t AS TABLE u", "SELECT `d`.`f`()",
                     "DROP DATABASE d"):
            with self.subTest(text):
                self.assert_stops("cannot (be )?split", r"--table=d\.t", stdin=statements("TRUNCATE t", text))

    def test_an_unselected_database_is_the_default_only_where_it_matters(self):
        for text, matters in [("INSERT INTO a.t VALUES (NOW())", False), ("CREATE TABLE a.t (x CHAR(1))", False),
                              ("INSERT INTO a.t VALUES (f())", True), ("UPDATE a.t SET x = DATABASE()", True),
                              ("CREATE TABLE a.t LIKE u", True), ("CREATE VIEW a.v AS SELECT f()", True)]:
            self.assertEqual(b"use " in convert("--database=a", stdin=statements(text)), matters, text)

    def test_a_name_in_another_letter_case(self):
        log = statements("TRUNCATE SHOP.t")
        self.assert_stops("letter case", "--database=shop", stdin=log)
        self.assertEqual(kept("--database=shop", r"--exclude-table=SHOP\..*", stdin=log), [])

    def test_operation_on_statements(self):
        texts = ["DELETE FROM t", "INSERT INTO t VALUES (1)", "TRUNCATE t"]
        self.assertEqual(kept("--operation=delete", stdin=statements(*texts)), texts[:1])
        self.assertEqual(kept("--operation=statement", stdin=statements(*texts)), texts)
        self.assert_stops("cannot split", "--operation=delete", stdin=statements("REPLACE INTO t VALUES (1)"))

    def test_an_original_statement_goes_with_its_rows(self):
        script = convert("--annotate", r"--table=shop\.customers", harness.TESTDATA / "mariadb" / "rows.bin")
        self.assertIn(b"UPDATE customers SET city", script)
        self.assertNotIn(b"orders", script)


class Where(harness.TestCase):
    def test_follows_a_row_through_its_keys(self):
        log = KeyedLog().query(TABLE.replace("INT", "INT PRIMARY KEY"))
        log.begin().table_map("t", "is").insert([41, "42"], [42, "a"]).commit()
        log.begin().table_map("t", "is").update([41, "42"], [41, "b"], [42, "a"], [7, "a"], [7, "a"], [8, "a"]).commit()
        log.begin().table_map("t", "is").insert([7, "other"]).table_map("t", "is").delete([7, "other"], [8, "a"])
        log.table_map("t", "is").insert([8, "other"]).table_map("t", "is").delete([8, "other"]).commit()
        self.assertEqual(ids("--where=ID=42", stdin=bytes(log)), [[42], [42, 7], [7, 8], [8]])
        self.assertEqual(ids("--where=id=42", "--operation=delete", stdin=bytes(log)), [[8]])
        self.assertEqual(ids("--where=note=42", stdin=bytes(log)), [[41], [41, 41]])

    def test_ddl_on_the_table_gets_a_note(self):
        log = Log().query(TABLE).begin().table_map("t", "is").insert([1, "a"]).commit()
        log.query("TRUNCATE t").query("RENAME TABLE t TO u")
        self.assertRegex(run(r"--table=d\.t", "--where=id=1", stdin=bytes(log)).stderr,
                         b"(?s)truncates d.t.*redefines or drops d.t")

    def test_several_conditions(self):
        self.assertEqual(changes("--where=id=1", "--where=state=paid", "--where=id=2", *ROWS), ["update orders"])

    def test_types(self):
        for condition in ("tiny=255", "ratio=1e-1", "flags=c,a", "bits=513", "opens=-1:02:03.004", "built=1999",
                          "seen=2021-03-04T06:06:07.000008+01:00", "code=0x61000000", 'tags={"a": [1, "two", null]}'):
            with self.subTest(condition):
                self.assertEqual(ids("--where", condition, *ROWS), [[255]])
        self.assertEqual(ids("--where=tiny=-1", *ROWS), [])
        self.assertEqual(ids("--where=city=Köln", *ROWS), [[1]])
        self.assertEqual(ids("--where=city=NULL", *ROWS), [[2], [2, 2]])

    def test_stops(self):
        self.assert_stops("no selected table has a column idd", "--where=idd=1", *ROWS, status=2)
        self.assert_stops("not a value", "--where=total=cheap", *ROWS, status=2)
        self.assertEqual(self.assert_stops("column names", "--where=id=1", SHOP / "rows.bin").stdout, b"")
        self.assert_stops("logged as a statement", "--where=id=1", SHOP / "statements.bin")

    def test_a_column_by_number_needs_no_names(self):
        self.assertEqual(ids("--where=@1=2", r"--table=shop\.orders", SHOP / "rows.bin"), [[2], [2]])


class Omit(harness.TestCase):
    def test_no_output_has_the_value(self):
        folder = harness.TESTDATA / "mariadb"
        for options in (["--format=json"], ["--format=th2"], ["--annotate"], ["--annotate", "--rows=binlog"]):
            with self.subTest(options):
                def shows(*more):
                    output = convert(*options, *more, "--schema", folder / "schema.sql", folder / "rows.bin")
                    blocks = re.findall(rb"(?m)^[A-Za-z0-9+/]{16,}=*$", output.replace(b"'", b"\n"))
                    return any(b"Neil" in text for text in [output, *map(base64.b64decode, blocks)])

                self.assertTrue(shows())
                self.assertFalse(shows(r"--omit-column=.*\.NAME"))

    def test_other_columns_stay(self):
        expected = json_lines(*ROWS)
        for row in expected:
            for image in ("before", "after"):
                for column in ("name", "state", "big"):
                    row.get(image, {}).pop(column, None)
        self.assertEqual(json_lines(r"--omit-column=.*\.(name|state|big)", *ROWS), expected)

    def test_a_generated_column_goes_too(self):
        log = Log().query("CREATE TABLE t (id INT, pin INT, twice INT AS (pin * 2) STORED)")
        log.begin().table_map("t", "iii").insert([1, 2, 4]).commit()
        self.assertEqual(json_lines(r"--omit-column=d\.t\.pin", stdin=bytes(log))[-1]["after"], {"id": 1})

    def test_stops(self):
        password = r"--omit-column=shop\.customers\.name"
        for message, arguments in [("part of the table's key", (r"--omit-column=.*\.id", *ROWS)),
                                   ("has no key", (r"--omit-column=.*\.big", *ROWS)),
                                   ("leaves nothing", ("--format=json", "--omit-column=.*", *ROWS)),
                                   ("column names", (password, SHOP / "rows.bin")),
                                   ("logged as a statement", (password, SHOP / "statements.bin"))]:
            self.assert_stops(message, *arguments)
        self.assertNotIn(b"secret", self.assert_stops("as a statement", password, SHOP / "statements.bin").stdout)
        run(password, r"--exclude-table=shop\.customers", SHOP / "statements.bin")


class Rewrite(harness.TestCase):
    def test_rows_and_sessions(self):
        for arguments in (ROWS, [SHOP / "statements.bin"], ["--rows=binlog", *ROWS]):
            script = convert("--rewrite-db=shop -> store", *arguments)
            blocks = re.findall(rb"(?m)^[A-Za-z0-9+/]{16,}=*$", script.replace(b"'", b"\n"))
            whole = script + b"".join(map(base64.b64decode, blocks))
            self.assertIn(b"store", whole)
            self.assertNotIn(b"shop", whole)

    def test_statements(self):
        texts = [  # {} is the database; a plain `a` is something else.
            "INSERT INTO {}.t (a) SELECT {}.u.a, {}.f(a), 'a.t', @a.b FROM x.a, {}.u /* a.t */",
            "UPDATE {}.a JOIN {}.u ON a.x = {}.u.x, {}.v SET a.y = 1.5",
            "DELETE a.* FROM {}.a WHERE a.x IN (SELECT a.x FROM t a, {}.u UNION TABLE {}.v)",
            "DELETE FROM {}.a, a USING {}.a JOIN ({}.u, t a)",
            "INSERT INTO a VALUES (NEXT VALUE FOR {}.s, NEXTVAL({}.s), TRIM(1 FROM a.x))",
            "CREATE TABLE {}.a (a INT REFERENCES {}.u (a)) UNION=({}.m, {}.n)", "CREATE TABLE a LIKE {}.t",
            "ALTER TABLE {}.a RENAME TO {}.u", "RENAME TABLE {}.a TO {}.u, {}.v TO {}.w", "DROP VIEW {}.a, {}.w",
            "CREATE INDEX a ON {}.t (a)", "TRUNCATE TABLE {}.a", "REPAIR TABLE {}.a, {}.u", "GRANT ALL ON {}.* TO a",
            "CREATE DATABASE {}", "ALTER DATABASE {} CHARSET latin1", "DROP SCHEMA /*!32312 IF EXISTS*/ {}",
            "ALTER EVENT {}.a RENAME TO {}.f",
            "CREATE TRIGGER {}.g AFTER UPDATE ON {}.a FOR EACH ROW UPDATE {}.a SET a.x = NEW.x",
            "CREATE PROCEDURE {}.p(a INT) BEGIN CALL {}.q; TRUNCATE {}.t; SELECT 1 FROM {}.t INTO a, a.x; END",
            "CREATE PROCEDURE p() BEGIN DECLARE r ROW TYPE OF {}.t; END"]
        for text in texts:
            for spelling in ("a", "`a`"):
                with self.subTest(text):
                    self.assertEqual(kept("--rewrite-db=a->b`c", stdin=statements(text.replace("{}", spelling))),
                                     [text.replace("{}", "`b``c`")])

    def test_names_may_swap(self):
        self.assertEqual(kept("--rewrite-db=a->b", "--rewrite-db=b->a", stdin=statements("RENAME TABLE a.t TO b.t")),
                         ["RENAME TABLE `b`.t TO `a`.t"])

    def test_a_name_in_another_letter_case(self):
        log = statements("TRUNCATE A.t")
        self.assertEqual(self.assert_stops("letter case", "--rewrite-db=a->b", stdin=log).stdout, b"")
        self.assertEqual(kept("--rewrite-db=a->b", "--rewrite-db=A->A", stdin=log), ["TRUNCATE `A`.t"])


if __name__ == "__main__":
    unittest.main()
