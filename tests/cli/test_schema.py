"""--schema and --save-schema: what is read from a dump, and which rows a dump describes."""
import gzip
import os
import time
import unittest

import harness
from harness import TESTDATA, Log

NOON = 1700049600
HOUR, DAY = 3600, 86400
SOURCE = "3e11fa47-71ca-11e1-9e33-c80aa9429562"
HEADER = "-- MySQL dump 10.13\n--\n-- Host: localhost    Database: d\n-- Server version\t8.4.2\n\n"
TABLE = "CREATE TABLE `t` (\n  `a` int DEFAULT NULL,\n  `b` int DEFAULT NULL\n) ENGINE=InnoDB CHARSET=utf8mb4;\n"
SWAP = "ALTER TABLE t CHANGE a b INT, CHANGE b a INT"
UNKNOWN = ["@1", "@2"]


def insert(log, table="t", columns="ii", database="d"):
    return log.begin().table_map(table, columns, database).insert([1] * len(columns)).commit()


def around(ddl, at=NOON, before="ii", after="ii"):
    """A row, DDL, and another row."""
    return insert(insert(Log(time=at), columns=before).query(ddl), columns=after).stop()


class SchemaTest(harness.TestCase):
    def dump(self, body=TABLE, completed=None, zone=0, copied=False):
        """A dump whose file has the time of its last line, unless it was `copied`."""
        date = time.strftime("%Y-%m-%d %H:%M:%S", time.gmtime((completed or 0) + zone))
        path = self.write("dump.sql", HEADER + body + (f"\n-- Dump completed on {date}\n" if completed else ""))
        if completed:
            os.utime(path, (completed + 0.5 + 30 * DAY * copied,) * 2)
        return path

    def names(self, schema, log, *options):
        changes = harness.json_lines("--schema", schema, *options, self.write("bin.000002", log))
        return [list(change["after"]) for change in changes if change["op"] == "insert"]


class Reading(SchemaTest):
    def test_real_dumps_name_every_column(self):
        for flavor in ("mysql57", "mysql84", "mariadb"):
            folder = TESTDATA / flavor
            self.assertIn(b"BINLOG '", harness.convert(folder / "rows.bin"))
            script = harness.convert("--rows=sql", "--schema", folder / "schema.sql", folder / "rows.bin")
            self.assertIn(b"INSERT INTO `shop`.`orders` (`id`,", script)

    def test_other_encodings_of_one_dump(self):
        text = (TESTDATA / "mysql84/schema.sql").read_text()
        log = TESTDATA / "mysql84/rows.bin"
        expected = harness.convert("--schema", TESTDATA / "mysql84/schema.sql", log)
        windows = "\ufeff" + text.replace("\n", "\r\n")
        for data in (gzip.compress(text.encode()), windows.encode(), windows.encode("utf-16-le")):
            self.assertEqual(harness.convert("--schema", self.write("dump", data), log), expected)

    def test_data_and_routines_are_not_definitions(self):
        decoy = "CREATE TABLE t (x int, y int)"
        body = (f"{TABLE}INSERT INTO `t` VALUES (1,'; {decoy};'),\n(2,'\\';\\n');\n"
                f"DELIMITER ;;\nCREATE PROCEDURE p() BEGIN\nDROP TABLE t;\n{decoy};\nEND ;;\nDELIMITER ;\n")
        self.assertEqual(self.names(self.dump(body), insert(Log())), [["a", "b"]])
        by_hand = self.write("own.sql", f"USE d;\n{TABLE}INSERT INTO t VALUES (1, 'x;\n{decoy};\n')")
        self.assertEqual(self.names(by_hand, insert(Log())), [["a", "b"]])

    def test_the_database_is_that_of_the_header_or_else_the_only_one_with_that_table(self):
        log = insert(insert(Log()), database="e")
        self.assertEqual(self.names(self.dump(), log), [["a", "b"], UNKNOWN])
        log = insert(insert(insert(Log()).query("ALTER TABLE t CHANGE a x INT")).query("DROP TABLE d.t"))
        self.assertEqual(self.names(self.write("bare.sql", TABLE), log), [["a", "b"], ["x", "b"], UNKNOWN])

    def test_settings_in_a_dump_are_followed(self):
        body = ("SET @saved = @@sql_mode, sql_mode='ANSI'; SET NAMES latin1;\n"
                'CREATE TABLE t ("\xe9" int, b int);\nSET sql_mode = @saved;\nCREATE TABLE u (a ENUM("x"));\n')
        schema = self.write("dump.sql", body.encode("latin1"))
        self.assertEqual(self.names(schema, insert(Log())), [["é", "b"]])

    def test_a_mismatch_is_explained(self):
        log = self.write("log", insert(Log(), columns="iq"))
        self.assert_stops(r"differ in the size of column 2 \(`b`\)", "--rows=sql", "--schema", self.dump(), log)

    def test_bad_files(self):
        log = self.write("log", insert(Log()))
        for pattern, text in [("has no CREATE TABLE", ""), ("has no CREATE TABLE", HEADER + "SELECT 1;\n"),
                              (r"bad.sql:6: the dump is cut short", HEADER + TABLE[:40]),
                              (r"bad.sql:10: the dump is cut short", HEADER + TABLE + "INSERT INTO t VALUES (1"),
                              (r"bad.sql:5: .* inside a quote", TABLE + "SET @a = 'x;\n")]:
            self.assert_stops(pattern, "--schema", self.write("bad.sql", text), log)
        self.assert_stops("missing.sql: cannot open", "--schema", self.folder / "missing.sql", log)


class Moment(SchemaTest):
    def test_a_dump_from_before_the_ddl_is_followed(self):
        for dump in ({}, {"completed": NOON - 2, "zone": 9 * HOUR}, {"completed": NOON - DAY, "copied": True}):
            self.assertEqual(self.names(self.dump(**dump), around(SWAP)), [["a", "b"], ["b", "a"]])

    def test_a_later_dump_describes_only_the_rows_after_the_ddl(self):
        for dump in ({"completed": NOON + HOUR, "zone": -8 * HOUR}, {"completed": NOON + DAY, "copied": True}):
            self.assertEqual(self.names(self.dump(**dump), around(SWAP)), [UNKNOWN, ["a", "b"]])

    def test_a_dump_in_an_unknown_zone_may_be_on_either_side(self):
        dump = self.dump(completed=NOON - HOUR, copied=True)
        self.assertEqual(self.names(dump, around(SWAP)), [UNKNOWN, UNKNOWN])
        self.assertEqual(self.names(dump, around("ALTER TABLE t ADD b INT", before="i")), [["@1"], ["a", "b"]])
        self.assertEqual(self.names(dump, around("ALTER TABLE t CHANGE a x INT")), [UNKNOWN, ["x", "b"]])
        self.assertEqual(self.names(dump, around("ALTER TABLE t CHANGE x a INT")), [UNKNOWN, ["a", "b"]])

    def test_ddl_that_leaves_rows_alone_casts_no_doubt(self):
        for ddl in ("ALTER TABLE t ADD KEY (a)", "TRUNCATE t", "ALTER TABLE other ADD c INT"):
            self.assertEqual(self.names(self.dump(completed=NOON + DAY), around(ddl)), [["a", "b"]] * 2)

    def test_the_log_defines_a_table_better_than_a_later_dump(self):
        log = insert(insert(Log(time=NOON).query("CREATE TABLE t (b INT, a INT)")).query(SWAP))
        self.assertEqual(self.names(self.dump(completed=NOON + DAY), log), [["b", "a"], ["a", "b"]])

    def test_a_pipe_stops_at_the_ddl(self):
        dump = self.dump(completed=NOON + DAY)
        self.assert_stops("changes d.t, and .*dump.sql may have been made after it", "--schema", dump,
                          stdin=bytes(around(SWAP)))
        changes = harness.json_lines("--schema", dump, stdin=bytes(insert(Log(time=NOON).query(SWAP))))
        self.assertEqual(list(changes[-1]["after"]), ["a", "b"])

    def test_a_position_decides(self):
        log = insert(Log(time=NOON))
        before = log.position
        after = log.query(SWAP).position
        insert(log)
        for line, expected in [
                (f"-- CHANGE MASTER TO MASTER_LOG_FILE='bin.000002', MASTER_LOG_POS={before};",
                 [["a", "b"], ["b", "a"]]),
                (f"CHANGE REPLICATION SOURCE TO SOURCE_LOG_FILE='bin.000002', SOURCE_LOG_POS={after};",
                 [UNKNOWN, ["a", "b"]]),
                ("-- CHANGE MASTER TO MASTER_LOG_FILE='bin.1000000', MASTER_LOG_POS=4;", [UNKNOWN, ["a", "b"]])]:
            self.assertEqual(self.names(self.dump(f"{line}\n{TABLE}", NOON, copied=True), log), expected)

    def test_a_gtid_set_decides(self):
        log = insert(insert(Log(time=NOON).gtid(1)).gtid(2).query(SWAP).gtid(3))
        for last, expected in (("1", [["a", "b"], ["b", "a"]]), ("1-2", [UNKNOWN, ["a", "b"]])):
            line = f"SET @@GLOBAL.GTID_PURGED=/*!80000 '+'*/ '{SOURCE}:{last}';\n"
            self.assertEqual(self.names(self.dump(line + TABLE, NOON, copied=True), log), expected)

    def test_an_undo_wants_the_logs_up_to_the_dump(self):
        closed = self.write("closed", insert(Log(time=NOON)).stop())
        current = self.write("current", insert(Log(time=NOON, in_use=True)))
        later = self.dump(completed=NOON + HOUR)
        self.assertEqual(self.assert_stops("later logs.*--allow=gaps", "--undo", "-s", later, closed).stdout, b"")
        self.assertIn(b"DELETE", harness.convert("--undo", "--allow=gaps", "-s", later, closed))
        self.assertIn(b"DELETE", harness.convert("--undo", "-s", later, current))
        self.assertIn(b"DELETE", harness.convert("--undo", "-s", self.dump(completed=NOON - 2), closed))


class Saving(SchemaTest):
    def save(self, log, *options):
        harness.convert(*options, "--save-schema", self.folder / "saved.sql", self.write("first", log))
        return self.folder / "saved.sql"

    def test_the_next_log_goes_on_from_it(self):
        saved = self.save(Log().query(SWAP), "--schema", self.dump())
        self.assertEqual(self.names(saved, around("ALTER TABLE t CHANGE a x INT")), [["b", "a"], ["b", "x"]])

    def test_a_dump_that_is_still_ahead_stays_so(self):
        saved = self.save(insert(Log(time=NOON)), "--schema", self.dump(completed=NOON + DAY))
        self.assertEqual(self.names(saved, around(SWAP, NOON + HOUR)), [UNKNOWN, ["a", "b"]])

    def test_format_1_is_still_read(self):
        frozen = TESTDATA / "saved-schema-1.sql"
        self.assertEqual(self.save(Log(), "--schema", frozen).read_text().splitlines()[2:],
                         frozen.read_text().splitlines()[2:])
        log = insert(insert(Log(time=NOON), "from_log"), "t")
        self.assertEqual(self.names(frozen, log), [["x", "y`z"], ["a", "b"]])
        self.assert_stops("takes columns from a query", "--rows=sql", "--schema", frozen,
                          stdin=bytes(insert(Log(), "queried")))
        done = harness.run("--schema", frozen, stdin=bytes(insert(Log(), "triggered")))
        self.assertIn(b"BINLOG '", done.stdout)
        self.assertRegex(done.stderr, b"d.triggered.*trigger")

    def test_a_later_or_damaged_format_is_refused(self):
        text = (TESTDATA / "saved-schema-1.sql").read_text()
        for pattern, changed in [("format 3 by a later binlogconv", text.replace("schema', 1;", "schema', 3;")),
                                 ("cut short", text.replace("DO 'end';", "")),
                                 ("damaged", text.replace("DO 'from the log'", "DO 'novelty'"))]:
            self.assert_stops(pattern, "--schema", self.write("saved.sql", changed), stdin=bytes(Log()))


if __name__ == "__main__":
    unittest.main()
