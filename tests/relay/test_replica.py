"""The replica sink, between two real servers: alone, and in place of the target's native replica."""
import re
import subprocess

from services import Database, RelayTest, servers, wait_for
from soak import Load, Soak

LONG_AGO = "SET TIMESTAMP = UNIX_TIMESTAMP() - 60;"  # The relay then takes itself to be behind.


class ReplicaTest(RelayTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.target = cls.start_server(2, "--skip-slave-start=0")
        cls.arguments = [f"--source={cls.server.option_file}", f"--target={cls.target.option_file}"]

    def is_equal(self):
        try:
            return [row for row in self.target.snapshot() if not row[0].startswith("binlogconv")] \
                == self.server.snapshot()
        except servers.Failure:  # DDL came between its two queries.
            return False


class Alone(ReplicaTest):
    def setUp(self):
        super().setUp()
        self.target.clear()
        self.target.execute(self.TABLES)

    def prepare(self, sql="DO 0"):
        for server in self.server, self.target:
            server.execute(sql)
        self.catch_up(*self.arguments)

    def cut_off(self, holding, sql, goes_on=False):
        """Run `sql` on the source, and kill the relay while it waits for the lock that `holding` takes."""
        self.server.execute(sql)
        holder = subprocess.Popen(self.target.client("d", "-e", holding + "; DO SLEEP(600)"), stderr=subprocess.DEVNULL)
        self.addCleanup(holder.kill)

        def find(condition):
            return wait_for(lambda: self.target.rows(
                f"SELECT id FROM information_schema.processlist WHERE {condition}"), condition)[0][0]

        sleeper = find("info = 'DO SLEEP(600)'")
        relay = self.relay(*self.arguments).start()
        waiter = find("user = 'relay' AND state LIKE 'Waiting for table%'")
        relay.kill()
        if not goes_on:
            servers.attempt(*self.target.client("-e", f"KILL {waiter}"))
        self.target.rows(f"KILL {sleeper}")
        holder.wait()
        self.target.rows("DO GET_LOCK('binlogconv-relay', 60)")

    def test_soak(self):
        soak = Soak(self)
        relay = self.relay(f"--source={soak.login(self.server)}", f"--target={soak.login(self.target)}")
        soak.run(relay, self.target, drops_rows=True)
        self.server.execute("SET binlog_format=STATEMENT; INSERT INTO plain VALUES (RAND() * 1e9);"
                            "RENAME TABLE plain TO other; CREATE TABLE plain LIKE other")
        relay.wait_for(self.is_equal, "the target to equal the source")
        relay.stop()

    def test_the_targets_tls_keys_hold(self):
        def arguments(keys):
            login = self.write("target.cnf", self.target.option_file.read_text() + keys)
            return self.arguments[0], f"--target={login}"

        self.prepare()
        self.target.rows("SET sql_log_bin=0; ALTER USER relay@'127.0.0.1' REQUIRE SSL")
        self.addCleanup(self.target.rows, "SET sql_log_bin=0; ALTER USER relay@'127.0.0.1' REQUIRE NONE")
        self.refuses("target: cannot connect: error 1045", *arguments("ssl-mode=DISABLED"))
        self.refuses("target: cannot connect: error 2026", *arguments("ssl-mode=VERIFY_IDENTITY"))
        for number, keys in enumerate(["", f"ssl-mode=VERIFY_IDENTITY\nssl-ca={self.tls}/ca.pem"]):
            self.server.execute(f"CREATE TABLE t{number} (n INT); INSERT INTO t{number} VALUES (1)")
            self.catch_up(*arguments(keys))
            self.assertTrue(self.is_equal())

    def test_transactions_share_a_commit_only_while_it_is_behind(self):
        self.prepare("INSERT INTO items VALUES (1, 0, NULL)")
        for start, fewest, most in (LONG_AGO, 2, 20), ("SET TIMESTAMP = UNIX_TIMESTAMP() + 600;", 200, 200):
            self.server.execute(start + "UPDATE items SET n = n + 1;" * 200)
            self.target.rotate()
            self.catch_up(*self.arguments)
            commits = self.target.mysqlbinlog(self.target.rotate()).count(b"\tXid = ")
            self.assertTrue(fewest <= commits <= most, commits)
            self.assertTrue(self.is_equal())

    def test_all_kinds_of_transaction_while_it_is_behind(self):
        self.prepare("CREATE TABLE visits (n INT) ENGINE=MyISAM; CREATE TRIGGER echo AFTER INSERT ON plain "
                     "FOR EACH ROW INSERT INTO items (id, n) VALUES (NEW.n, 0)")
        between = "UPDATE items SET n = n + 1; INSERT INTO items (id) VALUES (-RAND() * 1e9);"
        self.server.execute(LONG_AGO + between.join([
            "", "INSERT INTO plain VALUES (1);", "INSERT INTO visits VALUES (1), (2);", "TRUNCATE plain;",
            "BEGIN; DELETE FROM items WHERE id = 1; SAVEPOINT s; DELETE FROM items; ROLLBACK TO s; COMMIT;",
            "XA START 'x'; DELETE FROM items LIMIT 1; XA END 'x'; XA PREPARE 'x'; XA COMMIT 'x';",
            "" if self.flavor == "mysql57" else "CREATE TABLE copy ENGINE=InnoDB SELECT * FROM items;",
            "SET binlog_format=STATEMENT; INSERT INTO plain VALUES (2);", "INSERT INTO visits VALUES (3);", ""]))
        self.catch_up(*self.arguments)
        self.assertTrue(self.is_equal())

    def test_a_missing_row_stops_it_just_before_its_transaction(self):
        self.prepare("INSERT INTO items VALUES (1, 0, NULL), (2, 0, NULL)")
        self.target.execute("DELETE FROM items WHERE id = 2")
        self.server.execute(LONG_AGO + "UPDATE items SET n = n + 1 WHERE id = 1;" * 5
                            + "UPDATE items SET n = n + 1; INSERT INTO plain VALUES (1)")
        self.refuses(r"d\.items.* transaction bin\.\d+:\d+", *self.arguments)
        self.assertEqual(self.target.rows("SELECT n FROM d.items; SELECT n FROM d.plain"), [["5"]])
        self.target.execute("INSERT INTO items VALUES (2, 0, NULL)")
        self.catch_up(*self.arguments)
        self.assertTrue(self.is_equal())

    def test_load_data_in_statement_format(self):
        self.prepare()
        self.target.rows("SET GLOBAL local_infile=1")
        self.server.rows("SET GLOBAL local_infile=1")
        rows = self.write("rows.txt", "1\n2\n")
        load = f"LOAD DATA LOCAL INFILE '{rows}' INTO TABLE plain;"
        behind = "SET timestamp=1500000000; INSERT INTO plain VALUES (3); INSERT INTO plain VALUES (4);"
        loads = f"SET binlog_format=STATEMENT; {load * 2} {behind} BEGIN; {load * 2} COMMIT; {load * 2}"
        subprocess.run(self.server.client("--local-infile", "d", "-e", loads), check=True)
        self.catch_up(*self.arguments, f"--local-load={rows.parent}")
        self.assertTrue(self.is_equal())
        self.assertEqual(list(rows.parent.glob("load-*")), [])

    def test_a_statement_past_the_targets_packet_limit_stops_it(self):
        self.prepare("CREATE TABLE big (b LONGBLOB)")
        restore = "SET GLOBAL max_allowed_packet=" + self.target.rows("SELECT @@max_allowed_packet")[0][0]
        self.addCleanup(self.target.rows, restore)
        self.target.rows("SET GLOBAL max_allowed_packet=131072")
        self.server.execute("INSERT INTO big VALUES (REPEAT('x', 3000000))")
        self.refuses(r"does not fit in its max_allowed_packet.* transaction bin\.\d+:\d+", *self.arguments)
        self.target.rows(restore)
        self.catch_up(*self.arguments)
        self.assertTrue(self.is_equal())

    def test_events_arrive_and_do_not_run(self):
        self.prepare()
        self.server.execute("CREATE EVENT tick ON SCHEDULE EVERY 1 DAY STARTS NOW() + INTERVAL 1 DAY DO DO 0")
        self.catch_up(*self.arguments)
        self.assertRegex(self.target.rows("SELECT status FROM information_schema.events")[0][0], "DISABLED")

    def test_a_change_that_was_cut_off_is_left_to_the_operator(self):
        self.prepare("CREATE TABLE visits (n INT) ENGINE=MyISAM; CREATE TABLE twin LIKE visits;"
                     "INSERT INTO twin VALUES (7)")
        for sql, remedy, repair in [
                ("INSERT INTO visits VALUES (1), (2)", 0, "DELETE FROM visits"),
                ("INSERT INTO visits VALUES (3)", 1, "DELETE FROM visits WHERE n = 3; INSERT INTO visits VALUES (3)"),
                ("RENAME TABLE visits TO t, twin TO visits, t TO twin", 0,
                 "TRUNCATE visits; TRUNCATE twin; INSERT visits VALUES (1), (2), (3); INSERT twin VALUES (7)")]:
            self.cut_off("LOCK TABLE visits READ", sql + "; INSERT INTO plain VALUES (1)")
            said = self.refuses(r"cut off in the transaction .*, which changes d\.visits", *self.arguments)
            self.target.execute(repair + ";" + re.findall('"(.*?)"', said)[remedy])
            self.catch_up(*self.arguments)
            self.assertTrue(self.is_equal(), sql)

    def test_ddl_that_was_cut_off_or_failed_runs_once(self):
        self.prepare()
        self.cut_off("LOCK TABLE plain READ", "ALTER TABLE plain ADD KEY (n); TRUNCATE plain", goes_on=True)
        self.catch_up(*self.arguments)
        self.assertEqual(len(self.target.rows("SHOW INDEX FROM d.plain")), 1)

        self.target.execute("CREATE TABLE clash (other INT)")
        self.server.execute("CREATE TABLE clash (n INT)")
        self.refuses("1050", *self.arguments)
        self.target.execute("DROP TABLE clash")
        self.catch_up(*self.arguments)
        self.assertTrue(self.is_equal())


class Takeover(ReplicaTest):
    def setUp(self):
        self.replica = "SLAVE" if self.server.mariadb or self.flavor == "mysql57" else "REPLICA"
        self.takeover = [*self.arguments, "--native-slave-takeover"]
        self.target.rows(f"STOP {self.replica}; RESET {self.replica} ALL")
        super().setUp()
        self.target.clear()
        self.target.execute(self.TABLES)
        for server in self.server, self.target:
            server.rows("RESET BINARY LOGS AND GTIDS" if self.flavor in ("mysql84", "mysql9") else "RESET MASTER")

    def start_native(self, by_gtid):
        settings = {"HOST": "'127.0.0.1'", "PORT": self.server.port, "USER": "'relay'",
                    "PASSWORD": f"'{Database.PASSWORD}'"}
        if self.server.mariadb:
            self.target.rows("SET GLOBAL gtid_slave_pos=''")
            settings["USE_GTID"] = "slave_pos" if by_gtid else "no"
        else:
            settings.update(AUTO_POSITION=int(by_gtid), SSL=int(self.flavor != "mysql57"))
        verb, prefix = ("MASTER", "MASTER") if self.replica == "SLAVE" else ("REPLICATION SOURCE", "SOURCE")
        self.target.rows(f"CHANGE {verb} TO " + ", ".join(f"{prefix}_{key}={value}" for key, value in settings.items()))
        self.target.rows(f"START {self.replica}")
        self.server.execute("CREATE TABLE visits (n INT, pad TEXT) ENGINE=MyISAM; CREATE TABLE audit LIKE visits;"
                            "CREATE TRIGGER t AFTER UPDATE ON visits FOR EACH ROW INSERT audit VALUES (OLD.n, '')")
        wait_for(self.is_equal, "native replication")

    def status(self):
        return self.target.replay(f"SHOW {self.replica} STATUS".encode(), "--vertical").decode()

    def alternate(self, by_gtid):
        self.start_native(by_gtid)
        mode = re.findall("(?:Using_Gtid|Auto_Position): .*", self.status())
        relay = self.relay(*self.takeover)
        with Load(self.server) as load:
            for restarts_target in False, True, False:
                load.wait()
                relay.start().wait_until_running()
                load.wait()
                if restarts_target:  # Its native replica starts with it.
                    self.target.restart()
                    load.wait()
                    relay.wait_for(lambda: "trying again" in relay.said(), "the restart to be noticed")
                    relay.wait_until_running()
                relay.stop()
                self.target.rows(f"START {self.replica}")
        relay.start().wait_until_running()
        self.server.execute("INSERT INTO visits SELECT id, REPEAT('x', 300) FROM items; UPDATE visits SET n = n + 1")
        if self.flavor != "mysql57":  # It refuses this under GTIDs.
            self.server.execute("CREATE TABLE large ENGINE=InnoDB SELECT id, REPEAT('x', 500000) v FROM items LIMIT 5")
        relay.wait_for(self.is_equal, "the changes that commit by themselves")
        relay.stop()
        self.target.rows(f"START {self.replica}")
        self.server.execute("INSERT INTO plain VALUES (0)")
        wait_for(self.is_equal, "the native replica to end equal to the source")
        self.assertNotIn("warning", relay.said())
        self.assertEqual(re.findall("(?:Using_Gtid|Auto_Position): .*", self.status()), mode)

    def test_alternates_with_native_replication_by_position(self):
        self.alternate(by_gtid=False)

    def test_alternates_with_native_replication_by_gtid(self):
        self.alternate(by_gtid=True)

    def test_a_failed_takeover_leaves_the_native_replica_running(self):
        self.start_native(by_gtid=False)
        self.server.rows(f"SET sql_log_bin=0; CREATE USER weak@'127.0.0.1' IDENTIFIED BY '{Database.PASSWORD}';"
                         "GRANT SELECT ON *.* TO weak@'127.0.0.1'")
        weak = self.write("weak.cnf", self.server.option_file.read_text() + "user=weak\n")
        self.refuses("denied(.|\n)*as it was", *self.takeover, f"--source={weak}")
        self.server.execute("INSERT INTO plain VALUES (1)")
        wait_for(self.is_equal, "the native replica to go on")

    def test_refuses_what_is_unsafe(self):
        self.refuses("is no replica", *self.takeover)
        self.start_native(by_gtid=False)
        self.refuses("native replica is running", *self.arguments)
        relay = self.relay(*self.takeover).start()
        relay.wait_until_running()
        self.server.execute("INSERT INTO plain VALUES (1)")
        relay.wait_for(self.is_equal, "the row")
        relay.kill()
        self.target.rows(f"START {self.replica}")
        wait_for(lambda: "Last_IO_Errno: 1236" in self.status() or "Last_IO_Errno: 13114" in self.status(),
                 "the parked replica to fail")
        self.assertTrue(self.is_equal())
        self.catch_up(*self.takeover)

        self.target.rows(f"SET sql_log_bin=0; INSERT INTO d.items (id) VALUES (1); START {self.replica}")
        self.server.execute("INSERT INTO items (id) VALUES (1)")
        wait_for(lambda: "Last_SQL_Errno: 1062" in self.status(), "the native replica to fail")
        self.refuses("stopped on an error", *self.takeover)


if __name__ == "__main__":
    servers.main()
