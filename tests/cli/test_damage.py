#!/usr/bin/env python3
"""Binary logs that are damaged or unusual: the right result, or exit 1 with the place and the cause."""
import json
import struct
import subprocess
import unittest
import zlib

import harness
from harness import Log, packed


def one_row(log, number):
    return log.begin().table_map("t", "i").insert([number]).commit()


def started(**options):
    return one_row(Log(**options).query("CREATE TABLE t (id INT PRIMARY KEY)"), 1)


def ids(output):
    return [value for line in output.splitlines() for value in json.loads(line).get("after", {}).values()]


def zstd(data):
    return subprocess.run(["zstd", "-c"], input=data, stdout=subprocess.PIPE, check=True).stdout


def payload(events, size=None):
    """The body of a Transaction_payload event."""
    data = zstd(events)
    fields = {2: 0, 3: len(events) if size is None else size, 1: len(data)}
    return b"".join(bytes([kind, len(packed(n))]) + packed(n) for kind, n in fields.items()) + b"\0" + data


def bare_events(build):
    """The events that `build` adds to a log, without checksums."""
    log = Log(checksums=False)
    start = log.position
    return bytes(build(log))[start:]


class Case(harness.TestCase):
    def assert_stops_at(self, position, cause, log):
        """The transaction before the fault is delivered, and no later one."""
        path = self.write("bin.000001", log)
        done = self.assert_stops(rf"bin\.000001:{position}: .*{cause}", "--format=json", path)
        self.assertEqual(ids(done.stdout), [1])

    def assert_ids(self, expected, log, *options):
        self.assertEqual(ids(harness.convert("--format=json", *options, stdin=bytes(log))), expected)


class Framing(Case):
    def test_a_wrong_checksum(self):
        log = started()
        position = log.position
        one_row(log, 2).stop().data[position + 25] ^= 1
        self.assert_stops_at(position, "checksum", log)

    def test_a_damaged_size_is_not_taken_for_the_end_of_a_log_in_use(self):
        for size, cause in (0, "impossible size"), (18, "impossible size"), (1 << 20, "damaged"), (3 << 30, "limit"):
            log = started(in_use=True)
            position = log.position
            struct.pack_into("<I", one_row(log, 2).data, position + 9, size)
            self.assert_stops_at(position, cause, log)

    def test_a_whole_transaction_that_is_missing(self):
        log = started()
        start = log.position
        end = one_row(log, 2).position
        del one_row(log, 3).stop().data[start:end]
        self.assert_stops_at(start, "lost or gained bytes.*--allow=gaps", log)
        self.assert_ids([1, 3], log, "--allow=gaps")

    def test_a_cut_is_an_error_unless_the_log_is_in_use(self):
        log = one_row(started(), 2)
        self.assert_stops_at(log.position - 31, "ends inside an event", bytes(log)[:-1])
        self.assert_ids([1], bytes(one_row(started(in_use=True), 2))[:-1])

    def test_a_time_that_looks_like_a_magic_number(self):
        for magic in b"\xfebin", b"\xfdbin":
            log = started()
            log.time, = struct.unpack("<I", magic)
            self.assert_ids([1, 2], one_row(log, 2).stop())

    def test_joined_logs_keep_their_names_and_positions(self):
        first = started().rotate("bin.000002")
        second = one_row(Log(checksums=False), 2).stop()
        apart = harness.json_lines(self.write("apart/bin.000001", first), self.write("apart/bin.000002", second))
        self.assertEqual([line["file"] for line in apart], ["bin.000001", "bin.000001", "bin.000002"])
        self.assertEqual(harness.json_lines(self.write("bin.000001", bytes(first) + bytes(second))), apart)

    def test_what_a_server_sends_to_a_client(self):
        log = started()
        description_end, resume = Log().position, log.position
        one_row(log, 2).stop()

        def artificial(kind, body, end):
            event = struct.pack("<IBIIIH", 0, kind, 1, 23 + len(body), end, 0x20) + body
            return event + struct.pack("<I", zlib.crc32(event))

        stream = (log.data[:4] + artificial(4, struct.pack("<Q", resume) + b"bin.000007", 0)
                  + log.data[4:description_end] + artificial(27, b"bin.000007", resume) + log.data[resume:])
        line, = harness.json_lines(stdin=stream)
        self.assertEqual((line["file"], line["pos"]), ("bin.000007", harness.json_lines(stdin=bytes(log))[-1]["pos"]))

    def test_logs_that_cannot_be_read(self):
        self.assert_stops("encrypted.*--keyring", stdin=b"\xfdbin\1\1" + bytes(600))
        self.assert_stops("before MySQL 5.0", stdin=b"\xfebin" + struct.pack("<IBIIIH", 1, 1, 1, 75, 4, 0) + bytes(56))
        self.assert_stops("position 4: .*ends before its format description", stdin=b"\xfebin")
        self.assert_stops("position 4: .*format description", stdin=b"\xfebin" + bytes(started())[Log().position:])


class Events(Case):
    def test_those_that_stop_the_run(self):
        for kind, body, cause in [(26, b"\1\0\4lost", r"Incident \(lost\)"), (99, b"", "unknown type 99"),
                                  (164, bytes(17), "encrypted"), (20, bytes(9), "beta"), (2, b"short", "Query"),
                                  (5, b"\7" + bytes(8), "Intvar"), (14, b"\xff" * 4, "User_var"), (33, b"", "GTID"),
                                  (35, b"\xff" * 7 + b"\0", "Previous_gtids"), (163, b"\xff" * 4, "Gtid_list"),
                                  (9, b"\1\0\0\0data", "LOAD DATA file 1"), (19, bytes(12), "table map")]:
            with self.subTest(kind):
                log = started()
                position = log.position
                self.assert_stops_at(position, cause, one_row(log.event(kind, body), 2).stop())

    def test_an_unknown_one_that_may_be_ignored(self):
        self.assert_ids([1, 2], one_row(started().event(99, b"padding", flags=0x80), 2).stop())

    def test_rows_without_a_table_map(self):
        log = started().begin()
        position = log.position
        self.assert_stops_at(position, "no table map", log.insert([2]).commit().stop())

    def test_a_table_map_ends_with_its_statement(self):
        log = started().begin().table_map("t", "i").insert([2])
        position = log.position
        self.assert_stops_at(position, "no table map", log.insert([3]).commit().stop())

    def test_rows_of_another_width(self):
        log = started().begin().table_map("t", "i")
        position, log.columns = log.position, "ii"
        self.assert_stops_at(position, "2 columns and its table map has 1", log.insert([2, 3]).commit().stop())

    def test_a_table_id_that_is_used_again(self):
        log = Log()
        for table, columns, row in ("a", "i", [1]), ("b", "s", ["x"]), ("a", "q", [1 << 40]), ("b", "s", ["y"]):
            log.begin().table_map(table, columns, table_id=5).insert(row).commit()
        self.assertEqual([(line["table"], line["after"]["@1"]) for line in harness.json_lines(stdin=bytes(log))],
                         [("a", 1), ("b", "x"), ("a", 1 << 40), ("b", "y")])

    def test_an_empty_rows_event_only_ends_the_statement(self):
        log = started().begin().table_map("t", "i").insert([2], last=False)
        log.table_id = 0xffffff
        self.assert_ids([1, 2], log.insert().commit().stop())

    def test_without_checksums_no_other_type_can_hide_rows(self):
        log = started(checksums=False).begin().table_map("t", "i").insert([2], last=False)
        position = log.position
        log.insert([3], last=False).insert([4]).commit().stop()
        for kind in 3, 16, 27, 28, 29, 34, 36, 37, 41, 160, 161:
            log.data[position + 4] = kind
            self.assert_stops_at(position, "damaged", log)


class Compressed(Case):
    EVENTS = bare_events(lambda log: one_row(log, 2))

    def test_a_sound_payload(self):
        self.assert_ids([1, 2], started().event(40, payload(self.EVENTS)).stop())

    def test_damaged_payloads(self):
        nested = bare_events(lambda log: log.event(40, payload(self.EVENTS)))
        for body in (payload(self.EVENTS[:-1]), payload(self.EVENTS, size=50), payload(self.EVENTS)[:-1],
                     payload(nested), payload(bytes(100))):
            log = started()
            position = log.position
            self.assert_stops_at(position, "Transaction_payload", log.event(40, body).stop())

    def test_a_statement_whose_size_is_false(self):
        sql = b"DROP TABLE t"
        for size in len(sql) - 1, len(sql) + 1, 1 << 30:
            log = started()
            position = log.position
            log.event(165, bytes(14) + struct.pack(">BI", 0x84, size) + zlib.compress(sql))
            self.assert_stops_at(position, "damaged", log.stop())


if __name__ == "__main__":
    unittest.main()
