#!/usr/bin/env python3
"""What waits for the end of the input takes little memory for each table, and comes out as it went in."""
import unittest

from harness import Log, bitmap, packed
from test_limits import Limited

COLUMNS = 60


def with_tables(count, rounds):
    """One row for each of some wide tables in turn, with the column names in the table maps."""
    names = b"".join(b"\x09column_%02d" % index for index in range(COLUMNS))
    columns = (packed(COLUMNS) + b"\3" * COLUMNS + b"\0" + bitmap([True] * COLUMNS)
               + b"\1\x08" + bytes(8) + b"\4" + packed(len(names)) + names + b"\x08\1\0")
    row = b"\1\0\2\0" + packed(COLUMNS) + bitmap([True] * COLUMNS) + bitmap([False] + [True] * (COLUMNS - 1))
    log = Log(checksums=False)
    for number in range(count * rounds):
        table_id = (number % count).to_bytes(6, "little")
        log.begin().event(19, table_id + b"\1\0\1d\0\6t%05d\0" % (number % count) + columns)
        log.event(30, table_id + row + number.to_bytes(4, "little")).commit()
    return log


def statements(script):
    return [line for line in script.splitlines() if not line.startswith(b"--")]


class ManyTables(Limited):
    def test_a_script_that_waits_for_its_stop(self):
        log = with_tables(2000, 3)
        expected = self.converts(log, "--format=sql")
        self.assertEqual(expected.count(b"`column_59`) VALUES ("), 6000)
        waited = self.converts(log.query("DROP TABLE t").stop(), "--format=sql", "--stop-before=^DROP", mebibytes=40)
        self.assertEqual(statements(waited), statements(expected))

    def test_an_undo(self):
        script = self.converts(with_tables(6000, 1).stop(), "--format=sql", "--undo", mebibytes=40)
        self.assertEqual(script.count(b"\nDELETE IGNORE FROM `d`."), 6000)
        for name in (b"t00000", b"t03000", b"t05999"):
            self.assertIn(b"information_schema.triggers WHERE event_object_schema='d' AND "
                          b"event_object_table='%s'" % name, script)


if __name__ == "__main__":
    unittest.main()
