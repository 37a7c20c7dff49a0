"""The shape of scripts for rows: groups, packets and --compact. tests/replay has real servers judge them."""
import re
import unittest

import harness
from harness import Log

TABLE = "CREATE TABLE t (id INT PRIMARY KEY, v INT NULL)"


class ClockLog(Log):
    COLUMN_TYPES = {**Log.COLUMN_TYPES, "t": (17, b"\0", lambda seconds: seconds.to_bytes(4, "big"))}  # TIMESTAMP


def new_log(*definitions):
    log = Log()
    for sql in definitions or [TABLE]:
        log.query(sql)
    return log


def change(log, operation, *rows, table="t"):
    """One transaction. The first column is NOT NULL, as that of a key is."""
    getattr(log.begin().table_map(table, "ii", required=table != "keyless"), operation)(*rows)
    return log.commit()


def changes(log, *options, **keywords):
    """The statements that change rows or commit, on one line each and without backticks."""
    statements = harness.convert(*options, stdin=bytes(log), **keywords).decode().split("\n;\n")
    return [re.sub(r"`d`\.|`", "", text).replace("\n", " ") for text in statements
            if text.startswith(("INSERT", "UPDATE", "DELETE", "COMMIT", "TRUNCATE"))]


class Groups(harness.TestCase):
    def test_the_events_of_a_statement_share_one(self):
        log = new_log().begin().table_map("t", "ii", required=True)
        log.update([1, 0], [1, 5], [2, 0], [2, 6], last=False).update([3, 0], [3, None])
        log.table_map("t", "ii", required=True).update([1, 5], [1, 7], [2, 6], [2, 7]).commit()
        self.assertEqual(changes(change(log, "delete", [1, 7], [3, None]).stop()), [
            "UPDATE t SET v=CASE id WHEN 1 THEN 5 WHEN 2 THEN 6 WHEN 3 THEN NULL END WHERE id IN (1,2,3)",
            "UPDATE t SET v=7 WHERE id IN (1,2)", "COMMIT", "DELETE FROM t WHERE id IN (1,3)", "COMMIT"])

    def test_a_column_that_a_case_would_convert_is_set_in_all_rows_of_a_group_or_none(self):
        log = new_log("CREATE TABLE t (id INT PRIMARY KEY, a VARCHAR(200), b VARCHAR(200)) CHARSET gbk")
        log.begin().table_map("t", "iss", required=True)
        log.update([1, "", ""], [1, "x", ""], [2, "", ""], [2, "", "y"]).commit().stop()
        self.assertEqual([re.sub(r"=\S*'", "", text) for text in changes(log)],
                         ["UPDATE t SET a WHERE id=1", "UPDATE t SET b WHERE id=2", "COMMIT"])

    def test_a_column_that_updates_itself_is_set_though_it_has_not_changed(self):
        log = ClockLog().query("CREATE TABLE t (id INT, v INT, seen TIMESTAMP NULL ON UPDATE NOW())")
        log.begin().table_map("t", "iit").update([1, 0, 7], [1, 5, 7]).commit().stop()
        self.assertRegex(changes(log)[0], "^UPDATE t SET v=5, seen='1970-01-01 00:00:07' WHERE")

    def test_no_packet_reaches_a_mebibyte(self):
        log = new_log(f"CREATE TABLE keyless (id INT, {'v' * 64} INT)").begin().table_map("keyless", "ii")
        for _ in range(12):
            log.delete(*[[None, None]] * 1000, last=False)
        script = harness.convert("-f", "sql", stdin=bytes(log.delete([1, 1]).commit().stop()))
        self.assertEqual(script.count(b"\nDELETE "), 12001)
        self.assertLess(max(map(len, script.split(b";;\n"))), 1 << 20)

    def test_only_allow_leaves_the_check_out(self):
        log = bytes(change(new_log(), "delete", [1, 1]).stop())
        self.assertIn(b"no such row in d.t", harness.convert(stdin=log))
        self.assertNotIn(b"ROW_COUNT", harness.convert("--allow=missing-rows", stdin=log))


class Compact(harness.TestCase):
    def counting(self, log, times=1000):
        for value in range(times):
            change(log, "update", [7, value], [7, value + 1])
        return log

    def test_each_row_is_written_once_in_key_order(self):
        log = self.counting(change(new_log(), "insert", [9, 0], [-1, 0], [256, 0], [5, 0]))
        change(change(log, "delete", [5, 0], [2, 0]), "update", [9, 0], [9, 1]).stop()
        self.assertEqual(changes(log, "--compact"), [
            "DELETE FROM t WHERE id=2", "INSERT INTO t (id,v) VALUES (-1,0), (9,1), (256,0)",
            "UPDATE t SET v=1000 WHERE id=7", "COMMIT"])

    def test_an_undo_restores_a_row_once(self):
        schema = self.write("schema.sql", f"USE d; {TABLE};".encode())
        log = self.counting(Log()).stop()
        restored = [text for text in changes(log, "--compact", "--undo", "-s", schema) if "UPDATE" in text]
        self.assertEqual(len(restored), 1)
        self.assertRegex(restored[0], "SET v=0 WHERE id=7 AND v=1000")

    def test_a_move_to_a_key_that_is_taken_is_left_for_the_server_to_refuse(self):
        log = change(change(new_log(), "insert", [1, 0], [2, 0]), "update", [1, 0], [2, 5]).stop()
        self.assertEqual(changes(log, "--compact"), [
            "INSERT INTO t (id,v) VALUES (1,0), (2,0)", "UPDATE t SET id=2, v=5 WHERE id=1", "COMMIT"])

    def test_a_table_with_a_trigger_keeps_each_change(self):
        log = self.counting(new_log(TABLE, "CREATE TRIGGER g AFTER UPDATE ON t FOR EACH ROW SET @a=1"), 2).stop()
        self.assertEqual(changes(log, "--compact", "--rows=sql"),
                         ["UPDATE t SET v=1 WHERE id=7", "UPDATE t SET v=2 WHERE id=7", "COMMIT"])

    def test_a_statement_or_merge_ends_the_window(self):
        log = self.counting(self.counting(new_log(), 3).query("TRUNCATE u"), 1).stop()
        self.assertEqual(changes(log, "--compact", "--merge=2"), [
            "UPDATE t SET v=2 WHERE id=7", "COMMIT", "UPDATE t SET v=3 WHERE id=7", "COMMIT", "TRUNCATE u",
            "UPDATE t SET v=1 WHERE id=7", "COMMIT"])

    def test_a_table_without_a_key_holds_up_no_other(self):
        log = new_log(TABLE, "CREATE TABLE keyless (id INT, v INT)")
        for value in range(2):
            change(change(log, "update", [7, value], [7, value + 1]), "insert", [value, 0], table="keyless")
        self.assertEqual(changes(log.stop(), "--compact"), [
            "INSERT INTO keyless (id,v) VALUES (0,0)", "INSERT INTO keyless (id,v) VALUES (1,0)",
            "UPDATE t SET v=2 WHERE id=7", "COMMIT"])
        notes = harness.run("--compact", stdin=bytes(log)).stderr.decode().splitlines()
        self.assertEqual(len(notes), 1)
        self.assertIn("tables without a key (2, first in d.keyless)", notes[0])

    def test_a_cut_keeps_the_whole_transactions(self):
        log = self.counting(new_log(), 2).begin().table_map("t", "ii", required=True).update([7, 2], [7, 3])
        self.assertEqual(changes(log, "--compact", status=1, cause="ends inside the transaction"),
                         ["UPDATE t SET v=2 WHERE id=7", "COMMIT"])

    def test_a_damaged_row_commits_nothing_of_its_window(self):
        log = self.counting(new_log(), 2).begin().table_map("t", "ii", required=True).insert([1, 1], last=False)
        log.event(30, (100).to_bytes(6, "little") + b"\1\0\2\0\2\3\0\1").commit().stop()
        self.assertNotIn(b"COMMIT", self.assert_stops("damaged", "--compact", stdin=bytes(log)).stdout)

    def test_options_that_it_excludes(self):
        self.assert_stops("one commit has one GTID", "--compact", "--keep-gtids", status=2)
        self.assert_stops("need --format=osp", "--compact", "--format=json", status=2)


if __name__ == "__main__":
    unittest.main()
