#!/usr/bin/env python3
"""Bounds at odd places: between table maps, in a file of several logs, and before damage."""
import unittest

from harness import Log, TestCase, convert, json_lines

TABLE = "CREATE TABLE t (id INT PRIMARY KEY)"


def insert(log, number):
    return log.begin().table_map("t", "i", required=True).insert([number]).commit()


def ids(*arguments):
    return [row["after"]["id"] for row in json_lines(*arguments) if "after" in row]


class Bounds(TestCase):
    def test_a_second_table_map_is_a_boundary(self):
        first = insert(Log().query(TABLE), 1).begin().table_map("other", "ii", table_id=99)
        position = first.position
        insert(first.table_map("t", "i", required=True).insert([2]).commit(), 3).rotate("bin.000002")
        logs = self.write("bin.000001", first), self.write("bin.000002", insert(Log(), 4).stop())
        self.assertEqual(ids(f"--start-position={position}", *logs), [3, 4])
        self.assert_stops("no event starts there", f"--start-position={position + 1}", *logs)

    def test_a_bare_stop_counts_in_the_last_log_of_a_file(self):
        first, last = insert(insert(Log().query(TABLE), 1), 2).rotate("bin.000002"), insert(Log(), 3)
        stop = f"--stop-position={last.position}"
        self.assertEqual(ids(stop, self.write("logs", bytes(first) + bytes(insert(last, 4).stop()))), [1, 2, 3])

    def test_an_undo_stops_before_damage(self):
        log = insert(Log().query(TABLE), 1)
        position = log.position
        sound = bytes(insert(log, 2).stop())
        stop = f"--stop-position={position}"
        undo = "--undo", "--operation=insert"
        expected = convert(*undo, stop, self.write("bin.000001", sound))
        path = self.write("bin.000001", sound[:position + 25] + b"??" + sound[position + 27:])
        self.assertEqual(convert(*undo, stop, path), expected)
        self.assert_stops("damaged", *undo, path)
        self.assert_stops("--save-schema needs the whole input", stop, f"--save-schema={path}.sql", path)

    def test_a_script_names_each_log_of_a_directory(self):
        log = Log().query(TABLE).begin().table_map("t", "i", required=True).delete([1]).commit().stop()
        self.assertRegex(convert(self.write("logs/bin.000001", log).parent), rb"bin\.000001:\d+: no such row")


if __name__ == "__main__":
    unittest.main()
