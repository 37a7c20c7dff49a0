#!/usr/bin/env python3
"""What lies before the selection is read for its DDL and its XA branches alone, and may be damaged."""
import struct
import unittest

import harness
from harness import Log

SOURCE = "3e11fa47-71ca-11e1-9e33-c80aa9429562"
START = 1700000000


def numbered(count, times=None):
    """A log whose transaction N inserts N, under the column name that the DDL in its middle gives. With the start of
    each, and of its rows event."""
    log, starts, rows = Log().gtid(1).query("CREATE TABLE t (old INT, b LONGBLOB)"), {}, {}
    for number in range(2, count + 2):
        log.time = START + (times or {}).get(number, number)
        starts[number] = log.position
        if number == 4:
            log.gtid(number).query("ALTER TABLE t RENAME COLUMN old TO id")
            continue
        log.gtid(number).begin().table_map("t", "ib")
        rows[number] = log.position
        log.insert([number, b"x" * 200]).commit()
    return log, starts, rows


class BeforeStart(harness.TestCase):
    def ids(self, *arguments):
        found = [[line["after"]["id"] for line in harness.json_lines(f"-j{jobs}", "--operation=insert", *arguments)]
                 for jobs in (1, 3)]
        self.assertEqual(found[0], found[1])
        return found[0]

    def test_rows_there_are_not_read(self):
        log, starts, rows = numbered(6000)
        for number in (2, 3000, 5988):
            log.data[rows[number] + 60] ^= 1
        path = self.write("bin.000001", log.stop())
        for option in (f"--start-position=bin.000001:{starts[5990]}", f"--start-position={starts[5990]}",
                       f"--start-after={SOURCE}:1-5989", "--start-datetime=2023-11-14T23:53:10Z"):
            with self.subTest(option):
                self.assertEqual(self.ids(option, path), list(range(5990, 6002)))
        self.assert_stops(f"{rows[5988]}: .*checksum", f"--start-position={starts[5988]}", path)

    def test_an_early_time_after_the_start_keeps_its_rows(self):
        log, _, _ = numbered(6000, {number: 7 for number in range(4001, 6000)})
        self.assertEqual(self.ids("--start-datetime=2023-11-14T23:20:00Z", self.write("bin.000001", log.stop())),
                         list(range(4000, 6002)))

    def test_a_branch_that_is_committed_after_the_start(self):
        log = numbered(5)[0].gtid(7).query("XA START X'61',X'',1").table_map("t", "ib").insert([77, b""])
        start = log.query("XA END X'61',X'',1").event(38, struct.pack("<BIII", 0, 1, 1, 0) + b"a").position
        path = self.write("bin.000001", log.gtid(8).query("XA COMMIT X'61',X'',1").stop())
        self.assertEqual(self.ids(f"--start-position={start}", path), [77])

    def test_the_rest_of_a_damaged_log_is_rescued_with_the_ddl_after_the_damage(self):
        for offset, filler in (0, 0), (5, 0xff), (70, 0), (120, 0x21):
            with self.subTest(offset=offset):
                log, starts, _ = numbered(8)
                log.data[starts[2] + offset:starts[2] + offset + 150] = bytes([filler]) * 150
                first = self.write("logs/bin.000001", log.rotate("bin.000002"))
                start = f"--start-position=bin.000001:{starts[7]}"
                self.assert_stops("damaged here, before --start-position.*--allow=gaps", start, first)
                self.assertEqual(self.ids("--allow=gaps", start, first), [7, 8, 9])
                self.write("logs/bin.000002", Log().gtid(10).begin().table_map("t", "ib").insert([10, b""]).commit())
                self.assertEqual(self.ids("--allow=gaps", "--start-position=bin.000002:4", first.parent), [10])

    def test_damage_after_the_start_is_not_passed_over(self):
        log, starts, rows = numbered(8)
        log.data[rows[8] + 60] ^= 1
        self.assert_stops("checksum", "--allow=gaps", f"--start-position={starts[7]}", self.write("bin.000001", log))


if __name__ == "__main__":
    unittest.main()
