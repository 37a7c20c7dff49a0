#!/usr/bin/env python3
"""Logs that do and do not follow one another, and the range that --from-dump selects."""
import re
import struct
import unittest
import zlib

import harness
from harness import Log, convert, json_lines, run

FLAVORS = ("mysql57", "mysql84", "mariadb")


def series(flavor):
    return sorted((harness.TESTDATA / flavor / "series").glob("bin.0*"))


def piped(*logs):
    return b"".join(log.read_bytes() for log in logs)


def log(at_startup=False, **options):
    """A log without GTIDs, with one transaction."""
    made = Log(**options)
    if at_startup:
        in_use, made.data[21] = made.data[21], 0
        struct.pack_into("<I", made.data, 4 + 19 + 52, made.time)
        made.data[-4:] = struct.pack("<I", zlib.crc32(made.data[4:-4]))
        made.data[21] = in_use
    return made.begin().query("INSERT INTO t VALUES (1)").commit()


class RealSeries(harness.TestCase):
    def test_names_are_not_needed(self):
        for flavor in FLAVORS:
            logs = series(flavor)
            whole = run(*logs)
            self.assertEqual(whole.stderr, b"")
            self.assertEqual(convert(stdin=piped(*logs)), whole.stdout)
            for names in (["c", "b", "a"], ["bin.000007", "bin.000003", "bin.000001"]):
                renamed = [self.write(name, path.read_bytes()) for name, path in zip(names, logs)]
                self.assertEqual(convert(*renamed), whole.stdout)

    def test_missing_repeated_and_misordered(self):
        for flavor in FLAVORS:
            one, two, three = series(flavor)
            for logs, message in [((one, three), "bin.000003: .*bin.000002 is missing"),
                                  ((one, two, two), "bin.000002: .*bin.000002 is repeated"),
                                  ((two, one), "bin.000001: .*out of order")]:
                with self.subTest(flavor=flavor, message=message):
                    self.assert_stops(message, *logs)
                    self.assert_stops("does not follow.*GTID", stdin=piped(*logs))
                    self.assertRegex(run("--allow=gaps", *logs).stderr.decode(), message)

    def test_two_servers_with_the_same_id_and_names(self):
        self.assert_stops("another server", series("mysql57")[0], series("mysql84")[1])

    def test_closed_log_without_its_rotate(self):
        one, two, _ = series("mysql84")
        cut = self.write(one.name, one.read_bytes()[:-len(b"bin.000002") - 31])
        self.assertIn(b"no final Rotate or Stop", run(cut).stderr)
        self.assert_stops("no final Rotate or Stop", cut, two)


class WithoutGtids(harness.TestCase):
    def files(self, *logs):
        return [self.write(f"bin.{number:06}", made) for number, made in enumerate(logs, 1)]

    def test_restart_and_crash(self):
        later = log(at_startup=True, time=1700000500).stop()
        for first in (log().stop(), log(), log(in_use=True), log(in_use=True).begin()):
            self.assertNotIn(b"follow", run(*self.files(first, later)).stderr)

    def test_a_clock_that_was_set_back_between_two_starts(self):
        later = log(at_startup=True, time=1690000000).stop()
        for first in (log(at_startup=True).stop(), log(at_startup=True, in_use=True)):
            self.assertEqual(len(json_lines(*self.files(first, later))), 2)
            self.assert_stops("not begun later", stdin=bytes(first) + bytes(later))

    def test_an_empty_first_log_is_a_gap(self):
        files = self.files(b"", log().rotate("bin.000003"), b"")
        for inputs in (files, [self.folder]):
            self.assertEqual(self.assert_stops("bin.000001: this first log is empty", *inputs).stdout, b"")
            self.assertEqual(len(json_lines("--allow=gaps", *inputs)), 1)
        self.assertEqual(len(json_lines(*files[1:])), 1)

    def test_log_copied_while_in_use(self):
        self.assert_stops("copied while in use", *self.files(log(in_use=True), log().stop()))

    def test_other_server(self):
        self.assert_stops("server id 2, not 1", *self.files(log().rotate("bin.000002"), log(server_id=2).stop()))

    def test_number_with_more_digits(self):
        first = self.write("bin.999999", log().rotate("bin.1000000"))
        self.assertEqual(run(first, self.write("bin.1000000", log().stop())).stderr, b"")

    def test_pipe(self):
        first = bytes(log().rotate("bin.000002"))
        run(stdin=first + bytes(log().rotate("bin.000003")))
        self.assert_stops("bin.000002 is missing", stdin=first + bytes(log().rotate("bin.000004")))
        self.assert_stops("repeated", stdin=first + first)
        self.assert_stops("500 seconds after", stdin=first + bytes(log(in_use=True, time=1700000500)))

    def test_fragments_of_text(self):
        fragment = harness.TESTDATA / "statements.txt"
        self.assertEqual(run(fragment, fragment).stderr, b"")


class FromDump(harness.TestCase):
    def dumps(self, flavor):
        """The dump with only its GTID set, and with only its position."""
        text = (harness.TESTDATA / flavor / "series-dump.sql").read_bytes()
        yield self.write("gtids.sql", re.sub(rb"(?m)^.*_LOG_FILE.*$", b"", text))
        yield self.write("position.sql", re.sub(rb"(?im)^.*(GTID_PURGED|gtid_slave_pos).*$", b"", text))

    def test_starts_where_the_dump_ends(self):
        for flavor in FLAVORS:
            logs = series(flavor)
            for dump in self.dumps(flavor):
                for arguments, stdin in ((logs, b""), ([], piped(*logs))):
                    with self.subTest(flavor=flavor, dump=dump.name, piped=bool(stdin)):
                        rows = json_lines("--from-dump", dump, *arguments, stdin=stdin)
                        self.assertEqual([row["op"] for row in rows],
                                         ["update", "insert", "insert", "update", "delete", "delete"])
                        self.assertEqual(rows[0]["after"]["total"], "14.85")

    def test_logs_that_start_after_it(self):
        for flavor in FLAVORS:
            last = series(flavor)[2]
            for dump in self.dumps(flavor):
                self.assertEqual(self.assert_stops("starts after the dump", "--from-dump", dump, last).stdout, b"")
                self.assert_stops("starts after the dump", "--from-dump", dump, stdin=piped(last))

    def test_dump_without_a_point(self):
        self.assert_stops("neither a log position nor a GTID set", "--from-dump",
                          harness.TESTDATA / "mysql84" / "schema.sql", *series("mysql84"))

    def test_positions_that_do_not_fit(self):
        def dump(name, position):
            return self.write("dump.sql", f"-- CHANGE MASTER TO MASTER_LOG_FILE='{name}', MASTER_LOG_POS={position};\n"
                                          "USE d;\nCREATE TABLE t (id INT);\n")

        path = self.write("bin.000001", log().rotate("bin.000002"))
        self.assert_stops("inside this transaction", "--from-dump", dump("bin.000001", 200), path)
        self.assert_stops("ends before the dump", "--from-dump", dump("bin.000001", 9000), path)
        self.assert_stops("not from the same server", "--from-dump", dump("other.000001", 4), path)
        self.assert_stops("which log", "--from-dump", dump("bin.000001", 4), stdin=bytes(log(in_use=True)))


if __name__ == "__main__":
    unittest.main()
