#!/usr/bin/env python3
"""The formats that people read: list, diff and csv, and the comments of scripts."""
import csv
import io
import json
import os
import pty
import re
import unittest

from harness import TESTDATA, Log, TestCase, convert, run

SCHEMA = "USE d; CREATE TABLE t (id INT PRIMARY KEY, note VARCHAR(100), data LONGBLOB) CHARSET utf8mb4;"


def sample(flavor="mariadb", log="rows.bin"):
    return f"--schema={TESTDATA / flavor / 'schema.sql'}", TESTDATA / flavor / log


def records(output):
    return list(csv.reader(io.StringIO(output.decode("utf-8-sig"), newline=""), strict=True))


class KeyedLog(Log):
    def event(self, kind, body, flags=0):
        """The first column of each table is NOT NULL."""
        return super().event(kind, body[:-1] + bytes([body[-1] & ~1]) if kind == 19 else body, flags)

    def rows(self):
        return self.begin().table_map("t", "isb")


class Readable(TestCase):
    def arguments(self, log):
        return "--schema", self.write("schema.sql", SCHEMA), self.write("bin.000001", log.stop())

    def lines(self, form, log, *options):
        return convert("--format", form, *options, *self.arguments(log)).decode().splitlines()

    def test_fixtures(self):
        for name, options in ("rows.list", []), ("rows.diff", []), ("orders.csv", ["--table=shop.orders"]):
            self.assertEqual(convert("--format", name.partition(".")[2], *options, *sample()),
                             (TESTDATA / "mariadb" / name).read_bytes())

    def test_each_place_of_a_list_selects_its_transaction(self):
        for flavor in "mysql57", "mariadb":
            lines = convert("-f", "list", TESTDATA / flavor / "series").decode().splitlines()
            self.assertEqual(len(lines), 10)
            for line in lines[4:]:
                for name in line.split("\t")[0:3:2]:
                    self.assertEqual(convert("-f", "list", "--transaction", name, TESTDATA / flavor / "series"),
                                     line.encode() + b"\n")

    def test_a_list_adds_up_tables_and_shows_the_statement_with_most_rows(self):
        log = Log().begin()
        for number in range(200):
            log.event(29, b"\0INSERT\r\n  small").table_map("ba"[number % 2], "i").insert([1])
        log.event(29, b"\0DELETE\t\x1b" + "é".encode() * 100).table_map("a", "i").delete([1], [2]).commit()
        log.begin().table_map("a", "i").insert([1]).query("ROLLBACK")
        self.assertEqual([line.split("\t")[2:] for line in self.lines("list", log)], [
            ["-", "202", "insert d.a 100, delete d.a 2, insert d.b 100", r"DELETE \x1b" + "é" * 76 + "..."],
            ["-", "0", "rolled back", "-"]])

    def test_a_transaction_of_many_batches(self):
        log = KeyedLog().begin()
        for first in range(0, 4000, 10):
            log.table_map("t", "isb").insert(*([first + n, None, bytes(700)] for n in range(10)))
        arguments = self.arguments(log.commit())
        self.assertRegex(convert("-f", "list", *arguments), rb"\A[^\n]*\t4000\tinsert d.t 4000\t-\n\Z")
        self.assertEqual(len(re.findall(rb"(?m)^\S", convert("-f", "diff", *arguments))), 1)
        found = records(convert("-f", "csv", *arguments))[1:]
        self.assertEqual([(row[2], row[3]) for row in found], [(found[0][2], str(n)) for n in range(4000)])

    def test_a_diff_shows_where_long_values_differ(self):
        log = KeyedLog().rows().update([1, "é" * 45 + "a", bytes(100)], [1, "é" * 45 + "b", bytes(100)],
                                       [2, "it's\n\x1b\x9b", b""], [3, b"\xff", b"\1" * 5000]).commit()
        self.assertEqual(self.lines("diff", log)[1:], [
            "  update d.t id=1",
            "    note: ...'ééééééa' (91 bytes) -> ...'ééééééb' (91 bytes)",
            "  update d.t id=2",
            "    id: 2 -> 3",
            r"    note: 'it\'s\n\x1b\xc2\x9b' -> 0xFF",
            "    data: 0x -> 0x" + "01" * 32 + "... (5,000 bytes)"])

    def test_a_diff_without_names_tells_the_row_and_the_remedy(self):
        done = run("-f", "diff", stdin=bytes(Log().begin().table_map("t", "ii").update([7, 1], [7, -1]).commit()))
        self.assertIn(b"\n  update d.t @1=7 @2=1\n    @2: 1 -> 4294967295 or -1\n", done.stdout)
        self.assertIn(b"give --schema", done.stderr)

    def test_a_preview_is_the_undo_in_its_order(self):
        log = KeyedLog().rows().insert([1, "a", None], [2, "b", None]).commit()
        log.rows().update([1, "a", None], [1, "c", None], [2, "b", None], [2, "b", None]).commit()
        self.assertEqual([line.split()[0] if line[0] != " " else line for line in self.lines("diff", log, "--undo")], [
            "undo", "  update d.t id=1", "    note: 'c' -> 'a'",
            "undo", "  delete d.t id=2", "    note: 'b'", "    data: NULL",
            "  delete d.t id=1", "    note: 'a'", "    data: NULL"])
        refused = self.assert_stops("cannot undo", "-u", "-f", "diff", *self.arguments(Log().query("DROP TABLE t")))
        self.assertEqual(refused.stdout, b"")

    def test_a_terminal_gets_colour_and_no_controls_from_the_log(self):
        arguments = self.arguments(KeyedLog().rows().insert([1, "\x07", None]).commit())
        for form, coloured in ("diff", True), ("csv", False):
            ours, theirs = pty.openpty()
            self.addCleanup(os.close, ours)
            self.addCleanup(os.close, theirs)
            run("-f", form, *arguments, stdout=theirs, env={"NO_COLOR": "", "TERM": "xterm"})
            os.write(theirs, b"end")
            shown = b""
            while not shown.endswith(b"end"):
                shown += os.read(ours, 1000)
            self.assertEqual((b"\x1b[" in shown, b"\x07" in shown), (coloured, False))

    def test_csv_adds_up_to_what_the_server_held(self):
        for flavor in "mysql57", "mysql84", "mariadb":
            for table, truth in json.loads((TESTDATA / flavor / "truth.json").read_text()).items():
                heading, *found = records(convert("-f", "csv", "--table", table, *sample(flavor)))
                rows = []
                for operation, _, _, *cells in found:
                    row = {name: re.sub("^0x", "", cell) for name, cell in zip(heading[3:], cells)}
                    rows.remove(row) if operation in ("delete", "update-before") else rows.append(row)
                for row in rows + truth:
                    row["tags"] = json.loads(row.get("tags", "0"))
                self.assertEqual(rows, truth)

    def test_csv_tells_null_from_text_and_runs_no_formula(self):
        cells = {None: "NULL", "NULL": '"NULL"', "": '""', 'a,"b"\r\n': '"a,""b""\r\n"', "=1": '"\'=1"',
                 " @a": '"\' @a"', "'-1": '"\'\'-1"', "'tis": '"\'tis"', "\t": '"\'\t"', "＋1": '"\'＋1"'}
        for value, cell in cells.items():
            output = convert("-f", "csv", *self.arguments(KeyedLog().rows().insert([-1, value, b"="]).commit()))
            self.assertTrue(output.endswith(f",-1,{cell},0x3D\r\n".encode()), output)

    def test_csv_is_of_one_table_with_one_heading(self):
        self.assert_stops("shop.customers and of shop.orders: choose one with --table", "-f", "csv", *sample())
        self.assert_stops("logged as a statement", "-f", "csv", TESTDATA / "mariadb" / "statements.bin")
        log = KeyedLog().rows().insert([1, "a", None]).commit().query("ALTER TABLE t DROP data")
        arguments = "-f", "csv", *self.arguments(log.begin().table_map("t", "is").insert([2, "b"]).commit())
        remedies = re.findall(r"--\w+-position=\S+", self.assert_stops("other columns", *arguments).stderr.decode())
        self.assertEqual([[row[3:] for row in records(convert(remedy, *arguments))] for remedy in remedies],
                         [[["id", "note", "data"], ["1", "a", "NULL"]], [["id", "note"], ["2", "b"]]])

    def test_a_script_says_what_it_is_and_that_it_is_whole(self):
        script = convert("-f", "sql", TESTDATA / "mariadb" / "series").decode()
        self.assertRegex(script, r"\A-- .*\n-- from bin\.000001:\d+ .*\n-- Run it with: mysql")
        self.assertRegex(script, r"\n-- The script is whole: 10 transactions of 3 logs, up to bin\.000003:\d+ .*\n\Z")
        cut = bytes(Log().query("DROP TABLE t").query("DROP TABLE u"))[:-5]
        self.assertRegex(self.assert_stops("inside an event", "-f", "sql", stdin=cut).stdout, rb"DROP TABLE t;\n\Z")
        undo = convert("-f", "sql", "--undo", *sample()).decode()
        self.assertIn("\n--   shop.orders: 2 rows to delete, 1 row to change back, 1 row to insert again\n", undo)
        self.assertRegex(undo, r"\n-- The script is whole: it takes back 10 row changes in 5 transactions.*\n\Z")
        folded = convert("-f", "sql", "--undo", "--compact", "--operation=insert", TESTDATA / "mariadb" / "series")
        self.assertRegex(folded, rb"takes back 3 transactions, newest first,\n-- from bin.000001:.* to bin.000002:")
        self.assertFalse(convert("--undo", *sample()).startswith(b"--"))

    def test_binlog_statements_are_explained(self):
        arguments = self.arguments(KeyedLog().rows().update([1, "a\n;\n", None], [1, "b", None]).commit())
        for option, change in ("--annotate", r"'a\n;\n' -> 'b'"), ("--undo", r"'b' -> 'a\n;\n'"):
            script = convert("-f", "sql", "--rows=binlog", option, *arguments).decode()
            self.assertRegex(script, re.escape(f"\n-- update d.t id=1  note: {change}\n") + "(DO 0;;\n)?BINLOG '")


if __name__ == "__main__":
    unittest.main()
