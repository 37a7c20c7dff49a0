#!/usr/bin/env python3
"""Input past a limit is refused within little memory and processor time, and large input below it needs no more."""
import gzip
import resource
import signal
import struct
import subprocess
import unittest
import zlib

import harness
from harness import Log, packed
from test_damage import bare_events, payload

MEBIBYTE = 1 << 20
LOADED = 48 * MEBIBYTE  # The address space of the program and its shared libraries.
CPU_SECONDS = 20  # Far more than any of these needs, and far less than a cost that grows with the square.


def within(mebibytes=64, file_size=None):
    """Options for harness.run that work like ulimit -v, -t and -f."""
    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (mebibytes * MEBIBYTE + LOADED,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS,) * 2)
        if file_size is not None:
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (file_size,) * 2)
    return {"preexec_fn": limit}


def nested_arrays(depth):
    """A binary JSON document."""
    body = struct.pack("<HH", 0, 4)
    for _ in range(depth - 1):
        body = struct.pack("<HHBH", 1, 7 + len(body), 2, 7) + body
    return b"\2" + body


class JsonLog(Log):
    COLUMN_TYPES = {**Log.COLUMN_TYPES, "j": (245, *Log.COLUMN_TYPES["b"][1:])}


@unittest.skipIf(harness.sanitized(), "a sanitizer needs a vast address space")
class Limited(harness.TestCase):
    def refuses(self, cause, data, *arguments, **limits):
        return self.assert_stops(cause, "--jobs=1", *arguments, stdin=bytes(data), **within(**limits))

    def converts(self, data, *arguments, **limits):
        return harness.convert("--jobs=1", *arguments, stdin=bytes(data), **within(**limits))


class Refusals(Limited):
    def header(self, log, size):
        return bytes(log) + struct.pack("<IBIIIH", 1, 2, 1, size, (log.position + size) & 0xffffffff, 0)

    def test_an_event_over_two_gibibytes(self):
        self.refuses("position 127: .*limit of 2 GiB", self.header(Log(), (2 << 30) + 1))

    def test_a_size_that_the_input_does_not_hold_takes_no_memory(self):
        self.refuses("position 127: .*ends inside an event", self.header(Log(), 2 << 30) + bytes(MEBIBYTE))

    def test_compressed_events_that_claim_too_much(self):
        def compressed(size):
            return Log().event(165, bytes(14) + struct.pack(">BI", 0x84, size) + zlib.compress(b"DO 1"))

        def inside(size):
            return Log().event(40, payload(struct.pack("<IBIIIH", 1, 2, 1, size, 0, 0), size=size))

        for log in compressed, inside:
            self.refuses("limit of 2 GiB", log(3 << 30))
            self.refuses("damaged", log(2 << 30))

    def test_columns(self):
        def log(count):
            return Log().begin().table_map("t", "i" * count).insert([7] * count).commit().stop()

        self.assertIn(b'"@4096":7}', self.converts(log(4096), "--format=json"))
        self.refuses("4097 columns.*limit of 4096", log(4097))
        self.refuses("limit of 4096", Log().event(19, bytes(8) + b"\1d\0\1t\0" + packed(1 << 60)))

    def test_json_depth(self):
        def log(depth):
            return JsonLog().begin().table_map("t", "j").insert([nested_arrays(depth)]).commit().stop()

        self.assertIn(b":" + b"[" * 150 + b"]" * 150 + b"}", self.converts(log(150), "--format=json"))
        for depth in 151, 9000:
            self.refuses("nested more than 150 deep", log(depth), "--format=json")

    def test_archive_depth(self):
        data = bytes(Log().query("DO 1").stop())
        for _ in range(3):
            data = gzip.compress(data)
        self.assertIn(b"DO 1", self.converts(data))
        self.refuses("nested more than 3 deep", gzip.compress(data))

    def test_tables_in_one_statement(self):
        log = Log().begin()
        for number in range(16385):
            log.table_map("t", "i", table_id=number)
        self.refuses("limit of 16384 tables", log)

    def test_endless_bytes_that_are_no_log(self):
        with open("/dev/zero", "rb") as zeros:
            done = subprocess.run([harness.PROGRAM, "--jobs=1"], stdin=zeros, capture_output=True, **within(256))
        self.assertEqual(done.returncode, 1)
        self.assertRegex(done.stderr, b"not a log")


class Sizes(Limited):
    ROW = bytes(range(32, 127)) * 100

    def large_transaction(self, log):
        """About 100 MB."""
        log.begin().table_map("t", "b")
        for _ in range(1000):
            log.insert(*[[self.ROW]] * 10, last=False)
        return log.insert([b"the end"]).commit()

    def assert_inserts(self, rows, log, **limits):
        self.assertEqual(self.converts(log, "--format=json", **limits).count(b'"op":"insert"'), rows)

    def test_a_transaction_larger_than_memory(self):
        self.assert_inserts(10001, self.large_transaction(Log()).stop(), mebibytes=32)

    def test_a_compressed_transaction_larger_than_memory(self):
        log = Log().event(40, payload(bare_events(self.large_transaction))).stop()
        self.assert_inserts(10001, log, mebibytes=32)

    def test_many_tables(self):
        log = Log()
        for number in range(60000):
            log.begin().table_map(f"t{number}", "iqsb" * 3, table_id=number).insert([None] * 12).commit()
        self.assert_inserts(60000, log.stop())

    def test_tables_that_come_and_go(self):
        log = Log()
        columns = ",".join(f"c{index} INT" for index in range(20))
        for number in range(12000):
            log.query(f"CREATE TABLE t{number} ({columns})")
            log.begin().table_map(f"t{number}", "i" * 20, table_id=number).insert([number] * 20).commit()
            log.query(f"DROP TABLE t{number}")
        script = self.converts(log.stop(), "--format=sql", mebibytes=16)
        self.assertEqual(script.count(b"`c19`) VALUES ("), 12000)

    def test_a_row_that_does_not_fit_is_an_error(self):
        log = Log().begin().table_map("t", "b").insert([bytes(48 * MEBIBYTE)]).commit().stop()
        self.assertEqual(self.refuses("out of memory", log, "--format=json", mebibytes=32).stdout, b"")

    def test_no_room_for_a_waiting_transaction(self):
        log = self.large_transaction(Log()).stop()
        self.assertEqual(self.refuses("cannot write.*File too large", log, file_size=5 * MEBIBYTE).stdout, b"")


if __name__ == "__main__":
    unittest.main()
