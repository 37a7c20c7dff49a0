#!/usr/bin/env python3
"""The check for missing rows, and values that come near max_allowed_packet."""
import re

import servers
from servers import Failure, harness


class RowStatements(servers.ServerTest):
    @classmethod
    def server_options(cls):
        return [] if cls.flavor in servers.MARIADBS else ["--gtid-mode=ON", "--enforce-gtid-consistency=ON"]

    def define(self, sql):
        self.server.execute(sql)
        self.schema = self.write("schema.sql", self.server.dump("--no-data", "--skip-dump-date"))

    def convert(self, *arguments):
        return harness.convert("--format=sql", "--schema", self.schema, *arguments)

    def set_rows(self, rows):
        self.server.execute(f"DELETE FROM t; INSERT INTO t VALUES {rows}")

    def ids(self):
        return self.server.rows("SELECT GROUP_CONCAT(id ORDER BY id) FROM d.t")[0][0]

    def test_a_missing_row_stops_its_transaction(self):
        for key in ("PRIMARY KEY", ""):
            self.define(f"DROP TABLE IF EXISTS t; CREATE TABLE t (id INT {key}, v INT)")
            for change in ("UPDATE t SET v = 9 WHERE id = 2", "UPDATE t SET v = id + 8 WHERE id < 3",
                           "DELETE FROM t WHERE id = 2", "DELETE FROM t WHERE id < 3"):
                self.set_rows("(1, 0), (2, 0)")
                log = self.server.record(f"INSERT INTO t VALUES (3, 0); BEGIN; INSERT INTO t VALUES (4, 0); {change};"
                                         "COMMIT; INSERT INTO t VALUES (5, 0)")
                osp = servers.osp_to_sql(harness.convert("--schema", self.schema, log))
                for script in (self.convert(log), osp):
                    self.set_rows("(1, 0)")
                    with self.assertRaisesRegex(Failure, r"position \d+: no such row in d\.t"):
                        self.server.replay(script, "--binary-mode")
                    self.assertEqual(self.ids(), "1,3")

    def test_the_replay_goes_on_from_the_place_that_is_named(self):
        self.define("CREATE TABLE t (id INT PRIMARY KEY, v INT); INSERT INTO t VALUES (1, 0), (2, 0)")
        self.server.rotate()
        logs = []
        for sql in ("INSERT INTO t VALUES (3, 0)", "INSERT INTO t VALUES (4, 0); UPDATE t SET v = 1 WHERE id = 2"):
            self.server.execute(sql)
            logs.append(self.server.rotate())
        after = self.server.snapshot()
        for remedy, options, merge in [("INSERT INTO t VALUES (2, 0)", [], 1), ("INSERT INTO t VALUES (2, 0)", [], 9),
                                       ("DO 0", ["--allow=missing-rows"], 1)]:
            self.set_rows("(1, 0)")
            with self.assertRaisesRegex(Failure, re.escape(logs[1].name) + r":\d+: no such row") as stop:
                self.server.replay(self.convert(f"--merge={merge}", *logs))
            place = re.search(r"(\S+): no such row", str(stop.exception))[1]
            self.server.execute(remedy)
            self.server.replay(self.convert(f"--start-position={place}", *options, *logs))
            self.assertEqual(self.ids(), "1,3,4" if options else "1,2,3,4")
            if not options:
                self.assertEqual(self.server.snapshot(), after)

    def test_a_row_that_has_its_new_values_is_found(self):
        self.define("CREATE TABLE t (id INT PRIMARY KEY, v INT); INSERT INTO t VALUES (1, 0), (2, 0), (3, 0)")
        log = self.server.record("UPDATE t SET v = 1 WHERE id = 1; UPDATE t SET v = id WHERE id > 1")
        after = self.server.snapshot()
        self.set_rows("(1, 1), (2, 2), (3, 0)")
        self.server.replay(self.convert(log))
        self.assertEqual(self.server.snapshot(), after)

    def test_a_row_that_its_own_statement_cascaded_to_is_not_missing(self):
        self.define("CREATE TABLE p (id INT PRIMARY KEY); CREATE TABLE t (id INT PRIMARY KEY, p INT,"
                    "FOREIGN KEY (p) REFERENCES p (id) ON DELETE CASCADE)")
        rows = "INSERT INTO p VALUES (1), (2); INSERT INTO t VALUES (1, 1), (2, 2), (3, 2)"
        self.server.execute(rows)
        script = self.convert(self.server.record("BEGIN; DELETE p, t FROM p JOIN t ON t.p = p.id WHERE p.id = 1;"
                                                 "DELETE FROM t WHERE id = 2; COMMIT"))
        self.server.execute(f"DELETE FROM p; {rows}")
        self.server.replay(script)
        self.assertEqual(self.ids(), "3")
        self.server.execute("INSERT INTO p VALUES (1); INSERT INTO t VALUES (1, 1)")
        with self.assertRaisesRegex(Failure, r"no such row in d\.t"):
            self.server.replay(script)

    def test_a_transaction_that_the_server_passes_over_misses_no_row(self):
        if self.server.mariadb:
            self.skipTest("it runs a GTID again")
        self.define("CREATE TABLE t (id INT PRIMARY KEY, v INT); INSERT INTO t VALUES (1, 0), (2, 0)")
        log = self.server.record("UPDATE t SET v = 1 WHERE id = 1; DELETE FROM t WHERE id = 1")
        self.server.replay(self.convert("--keep-gtids", log))
        self.assertEqual(self.ids(), "2")

    def limit_packets(self, size):
        self.addCleanup(self.server.rows, "SET GLOBAL max_allowed_packet=1073741824")
        self.server.rows(f"SET GLOBAL max_allowed_packet={size}")

    def test_whatever_fitted_in_a_packet_replays(self):
        self.define("""CREATE TABLE t (id INT PRIMARY KEY, b LONGBLOB, u LONGTEXT CHARSET utf8mb4,
            l LONGTEXT CHARSET latin1, j JSON); CREATE TABLE keyless (b LONGBLOB, v INT)""")
        before = self.server.snapshot()
        self.limit_packets(1 << 20)
        log = self.server.record("""INSERT INTO t VALUES (1, REPEAT(X'00FF275C', 262144),
            REPEAT('\\\\é\\'🙂\\\\', 116000),
            REPEAT(_latin1 X'80', 1048576), JSON_ARRAY(REPEAT('\\'é', 300000)));
            UPDATE t SET b = REVERSE(b), u = REVERSE(u);
            INSERT INTO keyless SELECT b, 1 FROM t; UPDATE keyless SET v = 2; DELETE FROM keyless""")
        self.limit_packets(1 << 30)
        after = self.server.snapshot()
        for options, state in [(["--undo"], before), ([], after), (["--undo"], before), (["--check-rows"], after)]:
            self.limit_packets(1 << 20)
            self.server.replay(self.convert(*options, log))
            self.limit_packets(1 << 30)
            servers.compare(self.server.snapshot(), state)

    def test_a_value_past_the_limit_stops_the_script(self):
        self.define("CREATE TABLE t (id INT PRIMARY KEY, b LONGBLOB)")
        log = self.server.record("INSERT INTO t VALUES (1, REPEAT('x', 1500000))")
        self.server.execute("DELETE FROM t")
        self.limit_packets(1 << 20)
        with self.assertRaisesRegex(Failure, "longer than max_allowed_packet"):
            self.server.replay(self.convert(log))
        self.limit_packets(2 << 20)
        self.server.replay(self.convert(log))
        self.assertEqual(self.server.rows("SELECT LENGTH(b) FROM d.t"), [["1500000"]])

    def test_mariadb_takes_a_long_binlog_statement_in_halves(self):
        if not self.server.mariadb:
            self.skipTest("it has no such statement")
        self.define("CREATE TABLE t (id INT PRIMARY KEY, b LONGBLOB)")
        self.limit_packets(1 << 20)
        log = self.server.record("INSERT INTO t VALUES (1, REPEAT('x', 1000000))")
        self.server.execute("DELETE FROM t")
        self.server.replay(self.convert("--rows=binlog", log))
        self.assertEqual(self.server.rows("SELECT LENGTH(b) FROM d.t"), [["1000000"]])


if __name__ == "__main__":
    servers.main()
