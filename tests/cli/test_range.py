#!/usr/bin/env python3
"""Which transactions are selected: by place, GTID, time, backup and statement."""
import datetime
import io
import re
import struct
import tarfile
import unittest
import uuid
import zlib

import harness
from harness import Log, convert, json_lines, run

SOURCE = "3e11fa47-71ca-11e1-9e33-c80aa9429562"
START = 1700000000
TABLE = "CREATE TABLE t (id INT)"
DUMP = f"-- MySQL dump 10.13\n{{}}\nUSE d;\n{TABLE};\n{{}}\n"


class MysqlLog(Log):
    """Each transaction inserts one number. `places` has where each starts."""

    def __init__(self, after=0, **options):
        super().__init__(**options)
        self.places = {}
        ranges = struct.pack("<16sQQQ", uuid.UUID(SOURCE).bytes, 1, 1, after + 1)
        self.event(35, struct.pack("<Q", after > 0) + ranges * (after > 0))

    def add(self, number, committed=None):
        self.places[number] = self.position
        stamp = struct.pack("<Q", round(committed * 1e6))[:7] + b"\0" if committed else b""
        self.event(33, struct.pack("<B16sQBQQ", 1, uuid.UUID(SOURCE).bytes, number, 2, 0, 1) + stamp)
        return self.begin().table_map("t", "i").insert([number]).commit()


class MariadbLog(Log):
    def __init__(self, listed=(), **options):
        super().__init__(**options)
        self.data[25:75] = b"10.11.6-MariaDB-log".ljust(50, b"\0")
        self.data[-4:] = struct.pack("<I", zlib.crc32(self.data[4:-4]))
        self.event(163, struct.pack("<I", len(listed)) + b"".join(struct.pack("<IIQ", *gtid) for gtid in listed))

    def add(self, number, domain, server, sequence):
        own, self.server_id = self.server_id, server
        self.event(162, struct.pack("<QIB6x", sequence, domain, 0)).table_map("t", "i").insert([number]).commit()
        self.server_id = own
        return self

    def _rows(self, kind, images, rows, last):
        return self.event(23, self.table_id.to_bytes(6, "little") + struct.pack("<HBBBi", 1, 1, 1, 0, rows[0][0]))


def timed(*seconds):
    """A log without commit timestamps, whose transactions 1, 2... have these times after START."""
    log = MysqlLog()
    for number, second in enumerate(seconds, 1):
        log.time = START + second
        log.add(number)
    return log


def at(second):
    return datetime.datetime.fromtimestamp(START + second, datetime.timezone.utc).isoformat()


def ids(*arguments, **options):
    return [next(iter(row["after"].values())) for row in json_lines(*arguments, **options) if "after" in row]


class Series(harness.TestCase):
    """Three logs with the transactions 1 to 9, ten seconds apart. Those of one log have other positions."""

    def setUp(self):
        super().setUp()
        self.logs, self.files, self.place, self.position = [], [], {}, {}
        for index in range(3):
            name, log = f"bin.00000{index + 1}", MysqlLog(after=3 * index, time=START + 30 * index)
            log.event(28, bytes(9 * index), flags=0x80)
            for number in range(3 * index + 1, 3 * index + 4):
                log.thread_id = 7 + number % 2
                log.add(number).time += 10
            self.logs.append(bytes(log.rotate(f"bin.00000{index + 2}")))
            self.files.append(self.write(f"logs/{name}", log))
            self.position.update(log.places)
            self.place.update({number: f"{name}:{position}" for number, position in log.places.items()})
        self.directory = self.folder / "logs"

    def groups(self):
        """A directory, an index and a tar."""
        archive = io.BytesIO()
        with tarfile.open(fileobj=archive, mode="w") as tar:
            tar.add(self.directory, "logs")
        index = self.write("bin.index", "".join(f"{path}\n" for path in self.files))
        return self.directory, index, self.write("logs.tar", archive.getvalue())

    def forms(self):
        """The same input in every form, as (arguments, standard input)."""
        renamed = [self.write(f"renamed/{name}", log) for name, log in zip("cba", self.logs)]
        grouped = [([group], b"") for group in self.groups()]
        return [(self.files, b""), (renamed, b""), ([], b"".join(self.logs)), *grouped]

    def assert_refused(self, pattern, *arguments, **options):
        self.assertEqual(self.assert_stops(pattern, "--format=sql", *arguments, **options).stdout, b"")


class Places(Series):
    def test_a_place_means_the_same_in_every_form(self):
        for inputs, stdin in self.forms():
            with self.subTest(inputs):
                bounds = (f"--start-position={self.place[3]}", f"--stop-position=old/{self.place[6]}")
                self.assertEqual(ids(*bounds, *inputs, stdin=stdin), [3, 4, 5])

    def test_bare_numbers_count_in_the_first_and_the_last_log(self):
        bounds = (f"--start-position={self.position[3]}", f"--stop-position={self.position[8]}")
        for inputs, stdin in self.forms()[:3] + [(["/dev/stdin"], b"".join(self.logs))]:
            self.assertEqual(ids(*bounds, *inputs, stdin=stdin), [3, 4, 5, 6, 7])

    def test_a_bare_number_needs_logs_that_are_named_one_by_one(self):
        for option in (f"--start-position={self.position[1]}", f"--stop-position={self.position[8]}"):
            for group in self.groups():
                self.assert_refused("write LOG:POS", option, group, status=2)
            self.assert_refused("LOG:POS", option, "--undo", *self.files, status=2)
        alone = self.write("alone/bin.000001", self.logs[0]).parent
        self.assertEqual(ids(f"--start-position={self.position[2]}", f"--stop-position={self.position[3]}", alone), [2])

    def test_among_several_logs_a_bare_number_is_an_event_boundary(self):
        for inputs, stdin in self.forms()[:3]:
            for option in (f"--start-position={self.position[5]}", f"--stop-position={self.position[5]}",
                           "--start-position=9999", "--stop-position=9999", "--stop-position=50"):
                self.assert_refused("no event starts there", option, *inputs, stdin=stdin)
        position = self.position[8]
        while position < self.position[9]:
            self.assertEqual(ids(f"--stop-position={position}", *self.files)[-1], 7)
            position += struct.unpack_from("<I", self.logs[2], position + 9)[0]

    def test_a_cut_transaction_is_left_out_with_a_note(self):
        cases = ("", self.files[:1], b""), ("", [], self.logs[0]), ("bin.000001:", self.files, b"")
        for name, inputs, stdin in cases:
            bounds = (f"--start-position={name}{self.position[1] + 1}", f"--stop-position={name}{self.position[3] + 1}")
            done = run("--format=json", *bounds, *inputs, stdin=stdin)
            self.assertEqual(re.findall(rb'"@1":(\d)', done.stdout), [b"2"])
            self.assertRegex(done.stderr, b"(?s)start-position cuts.*stop-position cuts")

    def test_a_place_that_the_input_does_not_have(self):
        for option in ("--start-position", "--stop-position"):
            self.assert_refused("no log of that name", f"{option}=binlog.000002:4", self.directory)
            self.assert_refused("nothing tells which log", f"{option}=bin.000001:4", stdin=bytes(timed(0)))
            self.assert_stops("past the end of that log", f"{option}=bin.000001:9999", self.directory)
        self.assert_refused("add the logs from there on", f"--start-position={self.place[2]}", *self.files[1:])
        self.assertRegex(run("--stop-position=bin.000009:4", self.directory).stderr,
                         b"ends before --stop-position: its last commit is at 2023-11-14T22:14:40Z")

    def test_damage_past_the_stop_is_not_read(self):
        cut = self.write("cut/bin.000001", self.logs[0][:self.position[2] + 30])
        for place in (self.position[2], self.place[2]):
            self.assertEqual(ids(f"--stop-position={place}", cut), [1])
        self.assertEqual(ids(f"--stop-position=bin.000001:{len(self.logs[0])}", *self.files[::2]), [1, 2, 3])

    def test_the_place_of_damage_is_a_stop(self):
        flipped = bytearray(self.logs[1])
        flipped[self.position[6] - 40] ^= 1
        self.files[1].write_bytes(flipped)
        place = re.search(r"binlogconv: (\S+):.*checksum", run("-q", self.directory, status=1).stderr.decode())[1]
        self.assertEqual(ids("--stop-position", place, self.directory), [1, 2, 3, 4])
        self.assertEqual(ids("--stop-position", place.rpartition(":")[2], *self.files[:2]), [1, 2, 3, 4])
        self.assert_stops("checksum", "--stop-position", self.place[6], self.directory)

    def test_bad_values(self):
        for options, reason in [(["--start-position=bin.000001"], "not a place"), (["--stop-position=0"], "above 0"),
                                (["--stop-position=:4"], "not a place"), (["--transaction=0-1"], "neither a place"),
                                ([f"--exclude-transaction={SOURCE}:1-2"], "nor one GTID"),
                                (["--start-position=b.000002:4", "--stop-position=b.000001:9"], "is after"),
                                (["--start-after=x"], "GTID set"),
                                (["--start-after=0-1-1", "--from-dump=x"], "exclude"),
                                (["-j", "90846"], "mysqlbinlog's -j is --start-position")]:
            self.assert_stops(reason, *options, self.folder / "absent", status=2)

    def test_what_is_printed_can_be_given_back(self):
        comments = re.findall(r"(?m)^-- (bin\.\d+:\d+), ", convert("--annotate", self.directory).decode())
        self.assertEqual(comments, list(self.place.values()))
        said = run(f"--stop-position=bin.000002:{self.position[5] + 1}", self.directory).stderr.decode()
        self.assertEqual(ids("--transaction", re.search(r"binlogconv: (\S+): --stop", said)[1], self.directory), [5])


class Transactions(Series):
    def test_by_place_and_by_gtid(self):
        for inputs, stdin in self.forms():
            for option, expected in (("--transaction", [2, 4, 8]), ("--exclude-transaction", [1, 3, 5, 6, 7, 9])):
                names = (self.place[8], f"{SOURCE.upper()}:4", self.place[2], f"{SOURCE}:2")
                self.assertEqual(ids(*(f"{option}={name}" for name in names), *inputs, stdin=stdin), expected)

    def test_one_that_is_missing_stops_the_run_before_any_output(self):
        inside = f"bin.000003:{self.position[8] + 1}"
        for inputs, stdin in self.forms()[::2]:
            for option in ("--transaction", "--exclude-transaction"):
                for name, reason in ((f"{SOURCE}:10", ":10 is not in the input"), ("bin.000004:4", "not in the input"),
                                     (inside, f"inside the transaction {self.place[8]}")):
                    self.assert_refused(reason, option, self.place[1], option, name, *inputs, stdin=stdin)

    def test_one_outside_the_range_is_still_in_the_input(self):
        options = ("--exclude-transaction", self.place[9], "--stop-position", self.place[3])
        self.assertEqual(ids(*options, stdin=b"".join(self.logs)), [1, 2])

    def test_a_bare_position_names_one_in_a_single_log(self):
        self.assertEqual(ids(f"--transaction={self.position[2]}", stdin=self.logs[0]), [2])
        self.assert_refused("LOG:POS", f"--transaction={self.position[2]}", self.directory, status=2)

    def test_an_xa_branch_is_named_by_its_commit(self):
        log = Log().gtid(1).query("XA START X'61',X'',1").table_map("t", "i").insert([1]).query("XA END X'61',X'',1")
        log.event(38, struct.pack("<BIII", 0, 1, 1, 0) + b"a").gtid(2).query("XA COMMIT X'61',X'',1")
        self.assertEqual(ids(f"--transaction={SOURCE}:2", stdin=bytes(log)), [1])
        self.assert_refused("only prepares", f"--exclude-transaction={SOURCE}:1", stdin=bytes(log))

    def test_sets_servers_and_threads(self):
        sets = (f"--include-gtids={SOURCE}:1-2:4-5", f"--exclude-gtids={SOURCE}:5")
        self.assertEqual(ids(*sets, self.directory), [1, 2, 4])
        self.assertEqual(ids("--thread-id=3,8", "--server-id=1", self.files[0]), [1, 3])
        for option in ("--include-gtids", "--exclude-gtids"):
            self.assertIn(f"{option} matched nothing", run(f"{option}={SOURCE}:99", self.directory).stderr.decode())
        self.assert_stops("which thread", "--thread-id=5", harness.TESTDATA / "mariadb" / "rows.bin")


class Backups(Series):
    def dump(self, head="", tail=""):
        return self.write("dump.sql", DUMP.format(head, tail))

    def position_of(self, number):
        return "-- CHANGE MASTER TO MASTER_LOG_FILE='{}', MASTER_LOG_POS={};".format(*self.place[number].split(":"))

    def test_the_logs_have_to_reach_back_to_a_set(self):
        for option in ("--start-after", "--exclude-gtids"):
            self.assertEqual(ids(f"{option}={SOURCE}:1-3", *self.files[1:]), [4, 5, 6, 7, 8, 9])
            self.assert_refused(f"neither has GTID {SOURCE}:3", f"{option}={SOURCE}:1-2", *self.files[1:])
        self.assertEqual(ids(f"--exclude-gtids={SOURCE}:2:5", self.files[1]), [4, 6])
        self.assert_refused("not from the same history", "--start-after=0-1-5", self.directory)

    def test_a_set_that_was_read_after_the_data_marks_nothing(self):
        late = f"SET @@GLOBAL.GTID_PURGED='{SOURCE}:1-8';"
        self.assertEqual(ids("--from-dump", self.dump(late), self.directory), [9])
        self.assertEqual(ids("--from-dump", self.dump(self.position_of(7), late), self.directory), [7, 8, 9])
        self.assert_refused("read its GTID set after the data", "--from-dump", self.dump(tail=late), self.directory)

    def test_dumps_in_one_file_have_to_agree(self):
        sets = {number: f"SET @@GLOBAL.GTID_PURGED='{SOURCE}:1-{number - 1}';" for number in (8, 9)}
        for mark in (self.position_of, sets.get):
            together = self.write("dump.sql", DUMP.format(mark(8), "") * 2)
            self.assertEqual(ids("--from-dump", together, self.directory), [8, 9])
            apart = self.write("dump.sql", DUMP.format(mark(8), "") + DUMP.format(mark(9), ""))
            self.assert_refused("different positions", "--from-dump", apart, self.directory)

    def test_a_recovery_that_ends_before_its_stop_is_a_gap(self):
        for start in (f"--start-after={SOURCE}:1", f"--from-dump={self.dump(self.position_of(2))}"):
            for stop in (f"--stop-datetime={at(35)}", f"--stop-position={self.place[5]}"):
                self.assert_stops("goes on in bin.000002", start, stop, self.files[0])
                self.assertEqual(ids(start, stop, self.directory), [2, 3, 4])
                self.assertRegex(run(stop, self.files[0]).stderr, b"last commit is at 2023-11-14T22:13:40Z")
            for stop in (f"--stop-datetime={at(25)}", "--stop-position=bin.000002:4"):
                self.assertEqual(ids(start, stop, self.files[0]), [2, 3])


class Mariadb(harness.TestCase):
    def setUp(self):
        """A replica, server 1, with two local writes among those of its source."""
        super().setUp()
        first = MariadbLog().add(1, 0, 2, 100).add(2, 0, 1, 101).add(3, 0, 1, 102).add(4, 0, 2, 101)
        second = MariadbLog([(0, 1, 102), (0, 2, 101)]).add(5, 7, 1, 1).add(6, 0, 2, 102).add(7, 0, 2, 103)
        self.files = [self.write("bin.000001", first.rotate("bin.000002")), self.write("bin.000002", second.stop())]

    def test_a_gtid_is_one_transaction(self):
        self.assertEqual(ids("--transaction=0-2-101", *self.files), [4])
        self.assertEqual(ids("--exclude-transaction=0-1-102", *self.files), [1, 2, 4, 5, 6, 7])
        for option in ("--include-gtids", "--exclude-gtids"):
            self.assert_stops("--transaction or --exclude-transaction.*--start-after", f"{option}=0-1-101", status=2)

    def test_a_position_goes_by_log_order(self):
        for position, first in (("0-2-100", 2), ("0-1-101", 3), ("0-1-102", 4), ("0-2-101", 5), ("0-2-102,7-1-1", 7)):
            self.assertEqual(ids("--start-after", position, *self.files), list(range(first, 8)))
            dump = self.write("dump.sql", DUMP.format("", f"-- SET GLOBAL gtid_slave_pos='{position}';"))
            self.assertEqual(ids("--from-dump", dump, *self.files), list(range(first, 8)))
        self.assertEqual(ids("--start-after=0-2-101", self.files[1]), [5, 6, 7])
        self.assert_stops("neither has GTID 0-2-101", "--start-after=0-1-102", self.files[1])
        self.assert_stops("later numbers but not that transaction", "--start-after=0-9-101", *self.files)

    def test_ddl_with_a_higher_number_may_be_in_the_dump(self):
        log = MariadbLog([(0, 2, 100)]).event(162, struct.pack("<QIB6x", 102, 0, 1))
        log.query("RENAME TABLE t TO was_t, u TO t").add(2, 0, 2, 101).add(3, 0, 2, 102)
        tail = "CREATE TABLE u (other INT);\n-- SET GLOBAL gtid_slave_pos='0-2-101';"
        rows = json_lines("--from-dump", self.write("dump.sql", DUMP.format("", tail)), stdin=bytes(log))
        self.assertEqual([row["after"] for row in rows], [{"id": 3}])

    def test_a_range_goes_by_log_order(self):
        self.assertEqual(ids("--exclude-gtids=0-2-100", "--include-gtids=0-1-101", *self.files), [2])
        self.assertEqual(ids("--exclude-gtids=0-1-101", "--include-gtids=0-2-101", *self.files), [3, 4])
        done = self.assert_stops("has no end", "--format=json", "--exclude-gtids=0-2-100", "--include-gtids=0-9-101",
                                 *self.files)
        self.assertEqual(done.stdout, b"")


class Times(harness.TestCase):
    def sides(self, log, second):
        return [ids(f"--{side}-datetime={at(second)}", stdin=bytes(log)) for side in ("stop", "start")]

    def test_spellings(self):
        log = bytes(timed(0, 10, 20, 30))
        for start, stop in [("2023-11-14 23:13:30", "231114 23:13:50"), ("20231114231321", "2023-11-14T22:13:41Z"),
                            ("2023-11-14T17:13:30-05:00", "2023-11-15 03:43:50 +0530")]:
            self.assertEqual(ids("--start-datetime", start, "--stop-datetime", stop, stdin=log, env={"TZ": "CET-1"}),
                             [2, 3])

    def test_a_transaction_has_the_time_of_its_last_event(self):
        log = Log().begin().table_map("t", "i").insert([1])
        log.time += 60
        self.assertEqual(self.sides(log.commit(), 30), [[], [1]])

    def test_commit_timestamps_come_first(self):
        log = MysqlLog(time=START + 86400).add(1, committed=START + 0.25).add(2, committed=START + 0.75)
        self.assertEqual(self.sides(log, 0.5), [[1], [2]])
        self.assert_stops("whole seconds", f"--stop-datetime={at(0.5)}", stdin=bytes(timed(0)), status=2)

    def test_a_slow_statement_is_on_the_side_where_it_was_logged(self):
        self.assertEqual(self.sides(timed(9, 10, 2, 10), 10), [[1], [2, 3, 4]])
        self.assertEqual(self.sides(timed(1, 15, 20, 2), 10), [[1], [2, 3, 4]])

    def test_a_time_in_the_future_cuts_nothing(self):
        log = timed(0, 86400, 86400, 1, 90000, 2, 20, 21)
        self.assertEqual(self.sides(log, 10), [[1, 4, 6], [2, 3, 5, 7, 8]])
        path, place = self.write("bin.000001", log), f"bin.000001:{log.places[2]}"
        self.assertRegex(run(f"--stop-datetime={at(10)}", path).stderr.decode(), f"logged after {place}")
        self.assert_stops("give --stop-position", f"--start-after={SOURCE}:1", f"--stop-datetime={at(10)}", path)

    def test_short_and_relative_times(self):
        now = datetime.datetime.now(datetime.timezone.utc)
        noon = {"TZ": f"LOCAL{now.hour - 12}"}
        log = bytes(timed(*(int(now.timestamp()) - START - 60 * minutes for minutes in (3000, 1440, 300, 90, 5))))
        for text, first in (("yesterday", 2), ("Yesterday 23:50", 3), ("today", 3), (f"10:{now.minute:02}", 4),
                            ("20 minutes ago", 5), ("1h 45m ago", 4), ("1 week ago", 1), ("now", 6)):
            self.assertEqual(ids("--start-datetime", text, stdin=log, env=noon), list(range(first, 6)), text)
        self.assertRegex(run("--stop-datetime=1 hour ago", stdin=log, env=noon).stderr,
                         rb"'1 hour ago' is \d{4}-\d\d-\d\d 1[12]:\d\d")
        self.assert_stops("'yesterday 23:50' or 'today 23:50'", "--stop-datetime=23:50", status=2, env=noon)
        self.assertEqual(ids("--start-datetime=0:00", "--stop-datetime=23:50", stdin=log, env=noon), [3, 4, 5])
        for text in ("20 minutes", "minutes ago", "25:00", "3 moons ago", "999999999 weeks ago"):
            self.assert_stops("not a time", "--start-datetime", text, status=2)


class Statements(harness.TestCase):
    def setUp(self):
        super().setUp()
        self.log = Log().begin().query("INSERT INTO t VALUES (1)").commit().query("DROP TABLE u")
        self.later = self.log.begin().query("INSERT INTO t VALUES (2)").commit().position
        self.path = self.write("bin.000001", self.log.query("DROP TABLE v").stop())

    def kept(self, *arguments):
        return [row["sql"] for row in json_lines(*arguments)]

    def test_says_what_matched(self):
        self.assertEqual(self.kept("--stop-before=^drop", self.path), ["INSERT INTO t VALUES (1)"])
        self.assertEqual(len(self.kept("--skip=^drop", self.path)), 2)
        self.assertRegex(run("--skip=^drop", self.path).stderr, b"(?s)DROP TABLE u.*DROP TABLE v")

    def test_later_matches_are_listed(self):
        place = re.search(r"later (\S+) .*DROP TABLE v", run("--stop-before=^drop", self.path).stderr.decode())[1]
        self.assertEqual(place, f"bin.000001:{self.later}")
        self.assertEqual(len(self.kept("--stop-position", place, self.path)), 3)

    def test_damage_after_the_stop_only_ends_the_search(self):
        whole = convert("--stop-before=^drop", self.path)
        done = run("--stop-before=^drop", self.write("bin.000001", bytes(self.log).replace(b"(2)", b"(3)")))
        self.assertEqual(done.stdout, whole)
        self.assertRegex(done.stderr, b"search for later matches ends early: .*checksum")

    def test_a_truncate_that_is_left_out_gets_a_note(self):
        log = bytes(Log().gtid(1).query("TRUNCATE t"))
        for option in ("--skip=^truncate", f"--exclude-transaction={SOURCE}:1"):
            self.assertIn(b"auto-increment", run(option, stdin=log).stderr)
        self.assertNotIn(b"auto-increment", run("--skip=^drop", self.path).stderr)

    def test_nothing_is_written_unless_every_pattern_matches(self):
        for options in (["--stop-before=x"], ["--skip=x", "--skip=DROP"], ["--skip=TABLE v", "--stop-before=TABLE u"]):
            self.assertEqual(self.assert_stops("matched no statement", *options, self.path).stdout, b"")
            self.assert_stops("matched no statement", *options, "-o", self.folder / "out", self.path)
            self.assertFalse((self.folder / "out").exists())

    def test_original_statements(self):
        rows = json_lines("--stop-before=^UPDATE orders", harness.TESTDATA / "mariadb" / "rows.bin")
        self.assertEqual([(row["op"], row["table"]) for row in rows],
                         [("insert", "customers")] * 2 + [("insert", "orders")] * 2)

    def test_waiting_in_a_file_changes_nothing(self):
        log = Log().query("CREATE TABLE t (id INT, note VARCHAR(100) CHARACTER SET utf8mb4)")
        for number in range(3000):
            log.thread_id = number
            log.begin().query(f"INSERT INTO u VALUES ('{'x' * 2000}')", f"d{number % 3}")
            log.table_map("t", "is").insert([number, "y"]).commit()
        whole = convert(stdin=bytes(log))
        self.assertEqual(convert("--stop-before=DROP", stdin=bytes(log.query("DROP TABLE t"))), whole)


if __name__ == "__main__":
    unittest.main()
