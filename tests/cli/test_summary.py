#!/usr/bin/env python3
"""--format=summary and --format=summary-json."""
import calendar
import collections
import json
import os
import pty
import random
import time
import unittest

from harness import TESTDATA, Log, TestCase, convert, json_lines, run


def figures(*arguments):
    return json.loads(convert("--format=summary-json", *arguments))


class Summary(TestCase):
    def test_real_series(self):
        for flavor in "mysql57", "mysql84", "mariadb":
            with self.subTest(flavor):
                found = figures(TESTDATA / flavor / "series")
                self.assertEqual({table["table"]: [table[op]["rows"] for op in ("insert", "update", "delete")]
                                  for table in found["tables"]},
                                 {"customers": [2, 1, 0], "orders": [2, 1, 1], "samples": [2, 0, 1]})
                self.assertEqual((found["logs"], found["rows"]), (3, 10))
                self.assertEqual([source["transactions"] for source in found["gtids"]], [found["transactions"]])
                self.assertRegex(found["ddl"]["latest"][-1]["sql"], r"^CREATE TABLE shop.samples \( tiny TINYINT")

    def test_statements_count_for_their_tables(self):
        tables = figures(TESTDATA / "mysql84" / "statements.bin")["tables"]
        self.assertEqual({(table["db"], table["table"]): table["statement"]["count"] for table in tables},
                         {("shop", "customers"): 2, ("shop", "orders"): 4, ("shop", "samples"): 2})

    def test_bytes_and_positions(self):
        log = Log()
        first = log.position
        log.gtid(1).begin().table_map("narrow", "i").insert(*([number] for number in range(100)))
        log.time += 90
        start = log.commit().position
        mapped = log.gtid(2).begin().position
        changed = log.table_map("wide", "ib").update([1, bytes(5000)], [2, bytes(5000)]).position
        end = log.commit().position
        path = self.write("bin.000001", log.stop())

        found = figures(path)
        self.assertEqual((found["bytes"], found["unchanged_bytes"]), (end - first, 2 * 5004))
        self.assertEqual((found["tables"][0]["table"], found["tables"][0]["update"]),
                         ("wide", {"rows": 1, "bytes": changed - mapped}))
        self.assertEqual([(each["pos"], each["end_pos"], each["table"]) for each in found["largest"]],
                         [(start, end, "wide"), (first, start, "narrow")])
        self.assertEqual([(each["pos"], each["seconds"], each["rows"]) for each in found["longest"]],
                         [(first, 90, 100)])
        self.assertEqual([line["table"] for line in
                          json_lines(f"--start-position={start}", f"--stop-position={end}", path)], ["wide"])
        self.assertRegex(
            convert("--format=summary", path).decode(),
            rf"Largest transactions.*\n +10\.0 KiB +0 s +1 +22:14:50 "
            rf"+bin\.000001:{start} +bin\.000001:{end} +d\.wide\n")

    def test_a_line_for_each_log(self):
        first, second = Log(), Log(time=1700010000)
        for number, first.time in enumerate((1700000000, 1700000600, 1700010000), 1):
            first.gtid(number, "0" * 32).begin().table_map("t", "i").insert([1]).commit()
        self.write("logs/bin.000001", first.rotate("bin.000002"))
        self.write("logs/bin.000002", second.stop())
        self.assertRegex(convert("--format=summary", self.folder / "logs").decode(),
                         r"\n  bin\.000001  2023-11-14 22:13:20 to 2023-11-15 01:00:00 +3 .* [0-]{36}:1-3\n"
                         r"  bin\.000002  no transactions\n")
        self.assertEqual([(log["file"], log["last_commit"], log["transactions"])
                          for log in figures(self.folder / "logs")["files"]],
                         [("bin.000001", "2023-11-15T01:00:00Z", 3), ("bin.000002", None, 0)])

    def test_activity_in_any_order(self):
        chance = random.Random(1)
        for span in 1, 71, 73, 5000, 10**9:
            times = [1700000000 + chance.randrange(span) for _ in range(200)]
            log = Log()
            for log.time in times:
                log.begin().table_map("t", "i").insert([1]).commit()
            activity = figures(self.write("log", log.stop()))["activity"]
            self.assertLessEqual(len(activity["buckets"]), 72)
            self.assertEqual({calendar.timegm(time.strptime(bucket["time"], "%Y-%m-%dT%H:%M:%SZ")): bucket["rows"]
                              for bucket in activity["buckets"] if bucket["rows"]},
                             collections.Counter(moment - moment % activity["seconds"] for moment in times))

    def test_a_crowded_log_stays_one_screen_and_its_names_stay_text(self):
        log = Log()
        for number in range(300):
            log.server_id, log.time = number + 1, log.time + 10
            log.gtid(1, f"{number:032x}").query(f"DROP TABLE `\x1b[2J{number}`".encode() + b" /* \xff */")
            log.gtid(2, f"{number:032x}").begin().table_map(f"\x1b[2J\n{number}", "i", table_id=number).insert([1])
            log.time += 1
            log.commit()
        path = self.write("bin\x1b.1", log.stop())
        screen = convert("--format=summary", path).decode()
        self.assertNotIn("\x1b", screen)
        self.assertIn(r"d.\x1b[2J\x0a", screen)
        self.assertLessEqual(screen.count("\n"), 45)
        found = figures(path)
        self.assertEqual((len(found["tables"]), found["ddl"]["count"], found["more_servers"], found["more_gtids"]),
                         (300, 300, True, True))
        self.assertIn("299", found["ddl"]["latest"][-1]["sql"])

    def test_colour_only_on_a_terminal_that_wants_it(self):
        for no_color, coloured in ("", True), ("1", False):
            ours, theirs = pty.openpty()
            self.addCleanup(os.close, ours)
            self.addCleanup(os.close, theirs)
            run("--format=summary", TESTDATA / "mysql84" / "rows.bin", stdout=theirs,
                env={"NO_COLOR": no_color, "TERM": "xterm"})
            self.assertEqual(os.read(ours, 100).startswith(b"\x1b["), coloured)

    def test_empty_and_cut_logs(self):
        self.assertEqual(convert("--format=summary", self.write("empty", Log().stop())), b"No transactions.\n")
        self.assertEqual(figures(self.folder / "empty")["transactions"], 0)
        cut = self.write("cut", bytes(Log().query("DROP TABLE t").query("DROP TABLE u"))[:-5])
        self.assertEqual(self.assert_stops("--allow=truncated", "--format=summary", cut).stdout, b"")
        self.assertEqual(figures("--allow=truncated", cut)["transactions"], 1)


if __name__ == "__main__":
    unittest.main()
