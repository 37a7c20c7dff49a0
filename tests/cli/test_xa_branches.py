#!/usr/bin/env python3
"""Prepared XA branches wait in bounded memory, and come out whole in the order of their commits."""
import json
import struct
import unittest

from harness import Log
from test_limits import Limited


def prepare(log, number, values):
    xid = f"X'{number:08x}',X'',1"
    log.query(f"XA START {xid}")
    for value in values:
        log.table_map("t", "ib").insert([number, value])
    log.query(f"XA END {xid}").event(38, struct.pack("<BIII", 0, 1, 4, 0) + number.to_bytes(4, "big"))
    return xid


class OpenBranches(Limited):
    def test_many_large_ones(self):
        log = Log(checksums=False).query("CREATE TABLE t (id INT, v LONGTEXT)")
        values = {number: [chr(97 + (number + part) % 26) * 300000 for part in range(1 + number % 5)]
                  for number in range(60)}
        xids = {number: prepare(log, number, values[number]) for number in values}
        committed = [number for number in reversed(values) if number % 7]
        for number in reversed(values):
            log.query(f"XA {'COMMIT' if number in committed else 'ROLLBACK'} {xids[number]}")
        lines = self.converts(log.stop(), "--format=json", "--operation=insert", mebibytes=24).splitlines()
        self.assertEqual([tuple(json.loads(line)["after"].values()) for line in lines],
                         [(number, value) for number in committed for value in values[number]])


if __name__ == "__main__":
    unittest.main()
