#!/usr/bin/env python3
"""--undo without a server: order, refusals and limits. tests/replay/test_undo.py runs the scripts."""
import re
import unittest

import harness

SCHEMA = """USE d;
CREATE TABLE t (id INT PRIMARY KEY, note VARCHAR(100)) CHARSET utf8mb4;
CREATE TABLE m (id INT PRIMARY KEY, note VARCHAR(100)) CHARSET utf8mb4 ENGINE MyISAM;
CREATE TABLE p (id INT PRIMARY KEY, note VARCHAR(100)) CHARSET utf8mb4;
CREATE TABLE k (name VARCHAR(100) PRIMARY KEY) CHARSET utf8mb4;
CREATE TABLE c (p INT, FOREIGN KEY (p) REFERENCES p (id) ON DELETE CASCADE ON UPDATE CASCADE);
CREATE TABLE keyless (id INT NOT NULL);
"""


class Log(harness.Log):
    def event(self, kind, body, flags=0):
        """The first column of each table is its key, and so NOT NULL."""
        return super().event(kind, body[:-1] + bytes([body[-1] & ~1]) if kind == 19 else body, flags)


def insertion():
    return Log().begin().table_map("t", "is").insert([1, "a"]).commit()


def changes(script):
    return [re.sub(r"`d`\.|`| IGNORE", "", change) for change in
            re.findall(r"^(?:/\*!50000 )?((?:INSERT|UPDATE|DELETE) [^;]*?)(?: \*/)?;$", script.decode(), re.M)]


class Undo(harness.TestCase):
    def arguments(self, log, *options):
        return ["--undo", "--format=sql", "--schema", self.write("schema.sql", SCHEMA), *options,
                self.write("bin.000001", log)]

    def test_newest_first(self):
        log = Log().begin().table_map("t", "is").insert([1, "a"], [2, None]).commit()
        log.begin().table_map("t", "is").update([1, "a"], [1, "b"], [2, None], [3, None], [4, "x"], [4, "x"])
        log.table_map("t", "is").delete([1, "b"], [3, None]).commit().stop()
        self.assertEqual(changes(harness.convert(*self.arguments(log))), [
            "INSERT INTO t (id,note) VALUES (3,NULL)",
            "INSERT INTO t (id,note) VALUES (1,'b')",
            "UPDATE t SET id=2 WHERE id=3",
            "UPDATE t SET note='a' WHERE id=1 AND CAST(note AS BINARY)=_binary'b'",
            "DELETE FROM t WHERE id=2 AND note IS NULL",
            "DELETE FROM t WHERE id=1 AND CAST(note AS BINARY)=_binary'a'"])

    def test_table_without_transactions_follows_the_commit(self):
        log = insertion().begin().table_map("m", "is").insert([1, "a"]).commit().stop()
        done = harness.run(*self.arguments(log))
        self.assertRegex(done.stdout, rb"(?s)DELETE FROM `d`.`t`.*'COMMIT'.*DELETE FROM `d`.`m`")
        self.assertIn(b"d.m has no transactions", done.stderr)

    def test_refusals_come_before_any_output(self):
        cases = {
            "'UPDATE t SET id=2': it is logged as a statement": insertion().begin().query("UPDATE t SET id=2").commit(),
            "'DROP TABLE m': the log does not hold": insertion().query("DROP TABLE m"),
            "d.other: its column names": insertion().begin().table_map("other", "i").insert([1]).commit(),
            "d.k: a row holds a value": insertion().begin().table_map("k", "s").insert([b"\xff"]).commit(),
        }
        for cause, log in cases.items():
            with self.subTest(cause):
                log.stop()
                done = self.assert_stops(f"000001:\\d+: cannot undo .*{cause}", *self.arguments(log))
                self.assertEqual(done.stdout, b"")
                self.assert_stops(cause, *self.arguments(log, "--output", self.folder / "undo.sql"))
                self.assertFalse((self.folder / "undo.sql").exists())
                done = harness.run(*self.arguments(log, "--allow=incomplete-undo"))
                self.assertIn(cause, done.stderr.decode())
                self.assertEqual(changes(done.stdout), ["DELETE FROM t WHERE id=1 AND CAST(note AS BINARY)=_binary'a'"])

    def test_cascade_is_refused(self):
        log = Log().begin().table_map("p", "is").delete([1, None]).commit().stop()
        self.assert_stops("d.p: a foreign key may have cascaded.* those of d.c", *self.arguments(log))
        self.assertEqual(changes(harness.convert(*self.arguments(log, "--allow=incomplete-undo"))),
                         ["INSERT INTO p (id,note) VALUES (1,NULL)"])

    def test_an_update_cascades_only_if_it_changes_the_key(self):
        log = Log().begin().table_map("p", "is").update([1, None], [1, "a"]).commit()
        self.assertEqual(len(changes(harness.convert(*self.arguments(log)))), 1)
        log.begin().table_map("p", "is").update([3, None], [3, "a"], [1, "a"], [2, "a"]).commit()
        self.assert_stops("d.p: a foreign key may have cascaded", *self.arguments(log))

    def test_children_are_sought_before_their_parent_is_deleted(self):
        log = Log().begin().table_map("p", "is").insert([1, None]).commit().stop()
        self.assertRegex(harness.convert(*self.arguments(log)),
                         rb"(?s)NOT EXISTS\(SELECT 1 FROM `d`.`c` WHERE `p`=1 .*DELETE [^\n]*`d`.`p`")

    def test_rows_without_a_key_that_are_back_show_a_second_run(self):
        """One is enough, unless the undo also removes rows."""
        log = Log().begin().table_map("keyless", "i").delete([1], [2]).commit()
        sought = rb"SUM\(`id`=[12]\)>=1 %s SUM\(`id`=[12]\)>=1 .*may have had this undo already"
        self.assertRegex(harness.convert(*self.arguments(log)), sought % b"OR")
        log.begin().table_map("keyless", "i").insert([3]).commit()
        self.assertRegex(harness.convert(*self.arguments(log)), sought % b"AND")

    def test_value_without_sql_is_restored_by_binlog(self):
        log = Log().begin().table_map("t", "is").delete([1, b"\xff"]).commit().stop()
        self.assertRegex(harness.convert(*self.arguments(log)), rb"(?s)\nBINLOG '.*\nSTART TRANSACTION.*\nBINLOG '")
        self.assertEqual(self.assert_stops("no exact SQL", *self.arguments(log, "--rows=sql")).stdout, b"")

    def test_cut_input_gives_no_script(self):
        log = bytes(insertion().begin().table_map("t", "is").insert([2, "b"]).commit())[:-40]
        self.assertEqual(self.assert_stops("bin.000001.*ends inside an event", *self.arguments(log)).stdout, b"")

    def test_statements_that_change_no_table(self):
        log = insertion().query("FLUSH PRIVILEGES").query("CREATE USER u IDENTIFIED BY 'secret'").stop()
        done = harness.run(*self.arguments(log))
        self.assertEqual(len(changes(done.stdout)), 1)
        self.assertRegex(done.stderr, rb"\A[^\n]*leaves 'CREATE USER \.\.\.' in force.*\n\Z")

    def test_nothing_to_undo(self):
        log = Log().begin().table_map("t", "is").insert([1, "a"]).query("ROLLBACK").stop()
        done = harness.run(*self.arguments(log))
        self.assertEqual(done.stdout, b"")
        self.assertIn(b"nothing to undo", done.stderr)

    def test_comments_come_before_their_rows(self):
        log = Log().begin().event(29, b"\0INSERT one").table_map("t", "is").insert([1, "a"])
        log.event(29, b"\0INSERT two").table_map("t", "is").insert([2, "b"]).commit().stop()
        self.assertRegex(harness.convert(*self.arguments(log, "--annotate")),
                         rb"(?s)\n-- bin.000001:.*\n-- > INSERT two\nDELETE .*=2 .*\n-- > INSERT one\nDELETE .*=1 ")

    def test_order_holds_past_the_spool_with_any_number_of_jobs(self):
        log = Log()
        for first in range(0, 60000, 600):
            log.begin().table_map("t", "is").delete(*([first + n, "x" * 90] for n in range(600))).commit()
        script = harness.convert(*self.arguments(log.stop(), "--jobs=1"))
        self.assertTrue([int(n) for n in re.findall(rb"\((\d+),'x", script)] == list(reversed(range(60000))))
        self.assertTrue(script == harness.convert(*self.arguments(log, "--jobs=4")))


if __name__ == "__main__":
    unittest.main()
