#!/usr/bin/env python3
"""Point-in-time recovery and restoring under another name, where mysqlbinlog loses data with exit status 0."""
import shutil
import time

import servers
from servers import harness


class WithoutGtids(servers.ServerTest):
    def setUp(self):
        super().setUp()
        self.server.execute("CREATE TABLE t (v VARCHAR(20) PRIMARY KEY)")

    def values(self, table="d.t"):
        return ",".join(value for value, in self.server.rows(f"SELECT v FROM {table} ORDER BY v"))

    def insert(self, *values):
        self.server.execute("".join(f"INSERT INTO t VALUES ('{value}');" for value in values))

    def accident(self):
        """A dump in the middle of the first of three logs, and a DROP in the same second as three inserts."""
        self.server.rotate()
        self.insert("before")
        self.restorable = self.server.dump()
        gtids = ["--set-gtid-purged=AUTO"] * (not self.server.mariadb)
        self.dump = self.write("dump.sql", self.server.dump("--single-transaction", "--master-data=2", *gtids))
        logs = []
        for value in ("l1", "l2"):
            self.insert(value)
            logs.append(self.server.rotate())
        self.server.execute(f"""SET timestamp = {int(time.time())};
            INSERT INTO t VALUES ('x'); INSERT INTO t VALUES ('y'); INSERT INTO t VALUES ('z'); DROP TABLE t;
            CREATE TABLE later (v INT)""")
        return [*logs, self.server.rotate()]

    def recover(self, *arguments, **options):
        script = harness.convert("--format=sql", "--from-dump", self.dump, *arguments, **options)
        self.server.clear()
        self.server.replay(self.restorable)
        self.server.replay(script)
        return self.values(), [name for name, in self.server.rows("SHOW TABLES IN d")]

    def test_recovers_on_the_same_server(self):
        logs = self.accident()
        expected = ("before,l1,l2,x,y,z", ["t"])
        renamed = [shutil.copy(log, self.folder / name) for log, name in zip(logs, "cba")]
        self.assertEqual(self.recover("--stop-before=^drop table", *logs), expected)
        self.assertEqual(self.recover("--stop-before=^drop table", *renamed), expected)
        self.assertEqual(self.recover("--stop-before=^drop table", stdin=self.server.mysqlbinlog(*logs)), expected)
        self.assertEqual(self.recover("--skip=^drop table", *logs), (expected[0], ["later", "t"]))

    def test_a_pattern_that_misses_writes_nothing(self):
        logs = self.accident()
        for option in ("--stop-before", "--skip"):
            done = self.assert_stops("matched no statement", "--from-dump", self.dump, option, "DROP TABEL", *logs)
            self.assertEqual(done.stdout, b"")

    def test_wrong_logs_write_nothing(self):
        first, second, third = self.accident()
        flipped = self.write(f"flipped/{second.name}", second.read_bytes().replace(b"l2", b"X2"))
        cut = self.write(f"cut/{second.name}", second.read_bytes()[:-60])
        for logs, message in [([first, third], f"{third.name}: .*{second.name} is missing"),
                              ([first, third, second], f"{third.name}: .*missing"),
                              ([first, second, second, third], "repeated"),
                              ([second, third], "starts after the dump"),
                              ([first, flipped, third], "checksum"),
                              ([first, cut, third], f"cut/{second.name}")]:
            with self.subTest(message):
                done = self.assert_stops(message, "--from-dump", self.dump, "--stop-before=^DROP", *logs)
                self.assertEqual(done.stdout, b"")

    def test_a_missing_log_shows_without_file_names(self):
        first, _, third = self.accident()
        self.assert_stops("does not follow", stdin=self.server.mysqlbinlog(first, third))
        self.assert_stops("does not follow", stdin=first.read_bytes() + third.read_bytes())

    def test_the_trailer_of_cut_text_proves_nothing(self):
        cut = self.write("cut", self.accident()[1].read_bytes()[:-60])
        text = servers.attempt(servers.tool(self.flavor, "mysqlbinlog"), "--no-defaults", cut).stdout
        self.assertNotIn(b"COMMIT\n", self.assert_stops("inside", stdin=text).stdout)

    def test_times_in_text_do_not_depend_on_its_zone(self):
        log = self.server.record("SET timestamp = 1700000000; INSERT INTO t VALUES ('a');"
                                 "SET timestamp = 1700000100; INSERT INTO t VALUES ('b')")
        text = servers.run("env", "TZ=JST-9", servers.tool(self.flavor, "mysqlbinlog"), "--no-defaults", log)
        self.assertEqual([row["time"] for row in harness.json_lines(stdin=text)],
                         ["2023-11-14T22:13:20Z", "2023-11-14T22:15:00Z"])
        if self.flavor in ("mysql57", *servers.MARIADBS):  # Later servers log the real time of each commit.
            self.assertEqual(len(harness.json_lines("--stop-datetime=2023-11-14T22:14:00Z", stdin=text)), 1)

    def test_restarts_and_size_rotations_are_no_gaps(self):
        self.server.rotate()
        start = self.server.rows("SHOW BINARY LOGS")[-1][0]
        for way in ("kill", "stop", "kill"):
            self.server.execute(f"SET GLOBAL innodb_flush_log_at_trx_commit = 1; REPLACE INTO t VALUES ('{way}')")
            servers.run(servers.HERE / "dbserver", way, self.server.folder)
            servers.run(servers.HERE / "dbserver", "resume", self.server.folder)
        self.server.execute("""SET GLOBAL max_binlog_size = 4096; CREATE TABLE big (b TEXT);
            INSERT INTO big SELECT REPEAT('x', 5000 + SLEEP(3));
            SET timestamp = 1700000000; INSERT INTO big VALUES (REPEAT('x', 5000));
            SET GLOBAL max_binlog_size = DEFAULT""")
        logs = [self.server.folder / "log" / row[0] for row in self.server.rows("SHOW BINARY LOGS") if row[0] >= start]
        self.assertGreaterEqual(len(logs), 6)
        script = harness.convert(*logs)
        self.assertEqual(harness.convert(stdin=self.server.mysqlbinlog(*logs)), script)
        self.assertEqual(harness.convert(stdin=b"".join(log.read_bytes() for log in logs)), script)
        for missing in range(1, 4):
            self.assert_stops("missing", *logs[:missing], *logs[missing + 1:])

    def test_one_database_under_another_name(self):
        for log_format in ("STATEMENT", "ROW"):
            with self.subTest(log_format):
                self.server.clear()
                self.server.execute("CREATE DATABASE oth; CREATE TABLE oth.t (v TEXT)")
                log = self.server.record(f"""SET binlog_format = {log_format};
                    CREATE DATABASE s1; CREATE TABLE s1.t (v VARCHAR(20) PRIMARY KEY);
                    USE s1; INSERT INTO s1.t VALUES ('s1.t'); INSERT INTO t VALUES ('plain');
                    INSERT INTO oth.t VALUES ('leak'); CREATE TABLE s1.n LIKE `s1`.t; CREATE TABLE s1 (v TEXT);
                    USE oth; INSERT INTO s1.t VALUES ('from oth'); ALTER TABLE s1.t ADD w INT;
                    INSERT INTO s1.n SELECT s1.t.v FROM s1.t; INSERT INTO s1.s1 VALUES ('old');
                    UPDATE s1.s1 SET s1.v = CONCAT(s1.s1.v, '!');
                    CREATE VIEW s1.view AS SELECT v FROM s1.n;
                    CREATE PROCEDURE s1.p() DELETE FROM s1.n; RENAME TABLE s1.t TO s1.u""")
                original = self.server.snapshot()
                self.server.replay(harness.convert("--format=sql", "--database=s1", "--rewrite-db=s1->s2", log))
                for table in ("u", "n", "s1", "view"):
                    self.assertEqual(self.values(f"s2.{table}"), self.values(f"s1.{table}"))
                self.assertEqual(self.server.rows("CALL s2.p(); SELECT * FROM s2.view; DROP DATABASE s2"), [])
                servers.compare(self.server.snapshot(), original)
                done = harness.run("--database=s2", "--rewrite-db=s1->s2", log)
                self.assertIn(b"--database='s2' matched nothing", done.stderr)


class WithGtids(WithoutGtids):
    @classmethod
    def server_options(cls):
        return ["--gtid-strict-mode=1"] if cls.flavor.startswith("mariadb") else \
            ["--gtid-mode=ON", "--enforce-gtid-consistency=ON"]


if __name__ == "__main__":
    servers.main()
