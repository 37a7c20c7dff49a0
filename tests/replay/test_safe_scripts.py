#!/usr/bin/env python3
"""What a script must not do on its target: ask for privileges, fire events and triggers, or act as its own account."""
import re

import servers
from servers import harness

BUMP = "CREATE TRIGGER bump BEFORE INSERT ON t FOR EACH ROW SET NEW.n = NEW.n + 1;"
TWO_THREADS = """CREATE TABLE t (n INT); CREATE TABLE seen (n INT);
    SET pseudo_thread_id=1001; CREATE TEMPORARY TABLE a (n INT); INSERT INTO a VALUES (1);
    SET pseudo_thread_id=1002; CREATE TEMPORARY TABLE {0} (n INT); INSERT INTO {0} VALUES (2);
    INSERT INTO seen SELECT * FROM {0}; DROP TEMPORARY TABLE {0};
    SET pseudo_thread_id=1001; INSERT INTO seen SELECT * FROM a; DROP TEMPORARY TABLE a;"""


class SafeScripts(servers.ServerTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.server.rows("CREATE USER app@localhost, ann@localhost; GRANT ALL ON d.* TO app@localhost;"
                        "GRANT ALL ON *.* TO ann@localhost WITH GRANT OPTION")

    def record(self, sql, *options, binlog_format="ROW"):
        """Leaves the server empty, as a target."""
        self.log = self.server.record(f"SET binlog_format={binlog_format};\n{sql}", *options)
        self.expected = self.server.snapshot()
        self.server.clear()

    def assert_replays(self, *options, user="root"):
        done = harness.run("--format=sql", *options, self.log)
        self.server.replay(done.stdout, f"--user={user}")
        servers.compare(self.server.snapshot(), self.expected)
        return done

    def assert_needs_root(self, why):
        with self.assertRaisesRegex(servers.Failure, why):
            self.assert_replays(user="app")
        self.server.clear()
        self.assert_replays()

    def test_temporary_tables_of_two_threads(self):
        self.record(TWO_THREADS.format("b"), binlog_format="STATEMENT")
        self.assert_replays(user="app")
        self.server.clear()
        self.record(TWO_THREADS.format("a"), binlog_format="STATEMENT")
        self.assert_needs_root("temporary tables of several connections")

    def test_privilege_through_a_role(self):
        if self.flavor == "mysql57":
            self.skipTest("no roles")
        self.server.rows("CREATE ROLE dba; GRANT ALL ON *.* TO dba; GRANT dba TO app@localhost")
        self.addCleanup(self.server.rows, "DROP ROLE dba")
        self.record(TWO_THREADS.format("a"), binlog_format="STATEMENT")
        script = b"SET ROLE dba; SET @binlogconv_privileged=1;\n" + harness.convert("--format=sql", self.log)
        self.server.replay(script, "--user=app")
        servers.compare(self.server.snapshot(), self.expected)

    def test_connection_id(self):
        self.record("CREATE TABLE t (n INT); INSERT INTO t VALUES (connection_id ( ))", binlog_format="STATEMENT")
        self.assert_needs_root("Access denied")
        self.assertEqual(harness.convert(stdin=self.server.mysqlbinlog(self.log)), harness.convert(self.log))

    def test_connection_id_in_a_trigger_that_the_input_lacks(self):
        self.server.execute("CREATE TABLE t (n INT);"
                            "CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW SET NEW.n = CONNECTION_ID()")
        text = self.server.mysqlbinlog(self.server.record("SET binlog_format=STATEMENT; INSERT INTO t VALUES (0)"))
        script = harness.convert("--format=sql", stdin=text)
        with self.assertRaisesRegex(servers.Failure, "Access denied"):
            self.server.replay(script, "--user=app")
        self.server.replay(script)
        self.assertEqual(self.server.rows("SELECT COUNT(*), COUNT(DISTINCT n) FROM d.t"), [["2", "1"]])

    def test_target_that_requires_primary_keys(self):
        if self.flavor in ("mysql57", *servers.MARIADBS):
            self.skipTest("no such setting")
        self.addCleanup(self.server.rows, "SET GLOBAL sql_require_primary_key=OFF")
        for key, user in [("PRIMARY KEY", "app"), ("", "root")]:
            self.server.rows("SET GLOBAL sql_require_primary_key=OFF")
            self.server.clear()
            self.record(f"CREATE TABLE t (id INT {key}); ALTER TABLE t ADD n INT")
            self.server.rows("SET GLOBAL sql_require_primary_key=ON")
            self.assert_replays(user=user)

    def test_events_are_left_disabled(self):
        self.record("""
            CREATE EVENT a ON SCHEDULE EVERY 1 DAY STARTS IFNULL(@do, '2037-01-01') COMMENT 'ENABLE' DO DO 1;
            CREATE EVENT off ON SCHEDULE EVERY 1 DAY DISABLE DO DO 1;
            CREATE EVENT enable ON SCHEDULE EVERY 1 DAY DISABLE DO DO 1;
            /*!50106 ALTER EVENT enable RENAME TO d.comment ENABLE */; ALTER EVENT a RENAME TO b;""", "--user=ann")
        notes = self.assert_replays().stderr.decode()
        events = "SELECT event_name, definer, status FROM information_schema.events WHERE event_schema='d' ORDER BY 1"
        self.assertEqual([[name, definer, re.sub(r"\w*SIDE_", "side ", status)]
                          for name, definer, status in self.server.rows(events)],
                         [["b", "ann@localhost", "side DISABLED"], ["comment", "ann@localhost", "side DISABLED"],
                          ["off", "ann@localhost", "DISABLED"]])
        self.server.rows("".join(re.findall("ALTER DEFINER.*;", notes)[-2:]))
        self.assertEqual([row[1:] for row in self.server.rows(events)[:2]], [["ann@localhost", "ENABLED"]] * 2)

    def test_current_user(self):
        self.server.rows("GRANT SELECT, INSERT ON d.* TO ann@localhost")
        self.record("REVOKE SELECT ON d.* FROM CURRENT_USER()", "--user=ann")
        self.server.rows("GRANT SELECT ON d.* TO ann@localhost")
        self.assert_replays()
        self.assertEqual(self.server.rows("SELECT select_priv, insert_priv FROM mysql.db WHERE user='ann'"),
                         [["N", "Y"]])
        self.assert_stops("CURRENT_USER would mean .* convert the binary log", stdin=self.server.mysqlbinlog(self.log))

    def test_triggers_wait_for_the_end(self):
        self.record(f"""CREATE TABLE t (n INT); {BUMP} INSERT INTO t VALUES (1);
            CREATE TRIGGER twice BEFORE INSERT ON t FOR EACH ROW SET NEW.n = NEW.n * 2; INSERT INTO t VALUES (2);
            SET binlog_format=STATEMENT; INSERT INTO t VALUES (3); SET binlog_format=ROW; INSERT INTO t VALUES (4);
            RENAME TABLE t TO u; INSERT INTO u VALUES (5);
            CREATE TRIGGER gone BEFORE INSERT ON u FOR EACH ROW SET NEW.n = 0; INSERT INTO u VALUES (6);
            DROP TRIGGER gone; INSERT INTO u VALUES (7);
            CREATE TABLE v (n INT); CREATE TRIGGER w BEFORE INSERT ON v FOR EACH ROW SET NEW.n = 0; DROP TABLE v;""")
        for merge in (1, 5):
            self.server.clear()
            self.assertNotIn(b"BINLOG '", self.assert_replays("--rows=sql", f"--merge={merge}").stdout)
            self.assertEqual(self.server.rows("INSERT INTO d.u VALUES (100); SELECT MAX(n) FROM d.u"), [["202"]])

    def test_waiting_triggers_through_a_migration(self):
        on_t = "BEFORE INSERT ON t FOR EACH ROW"
        self.record(f"""CREATE TABLE t (old INT); CREATE TRIGGER first {on_t} SET NEW.old = 0; INSERT INTO t VALUES (1);
            ALTER TABLE t CHANGE old n INT; DROP TRIGGER first; {BUMP}
            SET binlog_format=STATEMENT; INSERT INTO t VALUES (2);
            CREATE TRIGGER twice {on_t} PRECEDES bump SET NEW.n = NEW.n * 2; INSERT INTO t VALUES (3);
            CREATE TRIGGER less {on_t} FOLLOWS `twice` SET NEW.n = NEW.n - 7; DROP TRIGGER bump;
            SET binlog_format=ROW; INSERT INTO t VALUES (4)""")
        self.assert_replays("--rows=sql")
        self.assertEqual(self.server.rows("INSERT INTO d.t VALUES (100); SELECT MAX(n) FROM d.t"), [["193"]])

    def test_steps_for_a_trigger_on_the_target(self):
        self.server.execute("CREATE TABLE t (id INT PRIMARY KEY, n INT);" + BUMP + "INSERT INTO t VALUES (1, 1)")
        options = ["--format=sql", "--rows=sql", "--schema",
                   self.write("schema.sql", self.server.dump("--no-data", "--skip-dump-date"))]
        log = self.server.record("INSERT INTO t VALUES (2, 2); DELETE FROM t WHERE id = 1")
        for way, rows in [(["--undo"], [["1", "2"]]), ([], [["2", "3"]])]:
            done, before = harness.run(*options, *way, log), self.server.snapshot()
            self.assertRegex(done.stderr, b"SHOW CREATE TRIGGER.*DROP TRIGGER.*create the trigger again")
            with self.assertRaisesRegex(servers.Failure, "d.t has a trigger"):
                self.server.replay(done.stdout)
            servers.compare(self.server.snapshot(), before)
            kept = self.server.rows("SHOW CREATE TRIGGER d.bump; DROP TRIGGER d.bump")[0][2]
            self.server.replay(done.stdout)
            self.server.execute(kept)
            self.assertEqual(self.server.rows("SELECT * FROM d.t"), rows)
        mixed = self.server.record("INSERT INTO t VALUES (3, 3); SET binlog_format=STATEMENT; DELETE FROM t")
        self.assert_stops("convert without --rows=sql", *options, mixed)

    def test_default_database_that_another_connection_dropped(self):
        self.server.rows("CREATE DATABASE old")
        drop = " ".join(map(str, self.server.client("-e", "'DROP DATABASE old'")))
        self.server.rotate()
        self.server.replay(f"""SET binlog_format=STATEMENT;\nsystem {drop}
            CREATE TABLE d.t (v TEXT); INSERT INTO d.t VALUES (UPPER('a'));""".encode(), "--loose-commands", "old")
        self.log, self.expected = self.server.rotate(), self.server.snapshot()
        self.server.clear()
        self.assert_replays("--database=d", user="app")

    def test_stored_column_from_a_timestamp(self):
        self.record("""CREATE TABLE t (id INT PRIMARY KEY, at TIMESTAMP NULL, day DATE AS (DATE(at)) STORED);
                       SET time_zone='+09:00'; INSERT INTO t (id, at) VALUES (1, '2024-01-02 03:00:00')""")
        script = harness.convert("--format=sql", self.log)
        if self.flavor == "mariadb11":  # It computes the column anew, and has not logged the zone.
            with self.assertRaisesRegex(servers.Failure, "SET @writer_zone"):
                self.server.replay(script)
            self.server.clear()
            script = b"SET @writer_zone='+09:00';\n" + script
        self.server.replay(script)
        servers.compare(self.server.snapshot(), self.expected)
        if self.flavor == "mariadb11":
            bare = harness.convert("--format=sql", self.server.record("UPDATE t SET id=2"))
            with self.assertRaisesRegex(servers.Failure, "d.t has a stored column .* convert with --schema"):
                self.server.replay(bare)


if __name__ == "__main__":
    servers.main()
