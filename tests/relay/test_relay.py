"""binlogconv-relay with real servers: each sink under load, through crashes and restarts."""
import json
import signal
import struct
import subprocess

from services import RELAY, Database, Load, Rabbit, Relay, Tarantool, free_port, harness, servers, wait_for


class RelayTest(servers.ServerTest):
    @classmethod
    def setUpClass(cls):
        cls.server = Database(cls.flavor, 1)
        cls.addClassCleanup(cls.server.stop)

    def setUp(self):
        super().setUp()
        self.server.execute(Load.TABLES)

    def relay(self, *arguments):
        relay = Relay(self.folder, *arguments)
        self.addCleanup(relay.kill)
        return relay

    def refuses(self, pattern, *arguments, status=1):
        done = servers.attempt(RELAY, "--listen=none", *arguments)
        self.assertRegex(done.stderr.decode(), pattern)
        self.assertEqual(done.returncode, status)
        self.assertNotIn(b"s3cr", done.stderr)

    def items(self):
        return [[int(key), int(n), None if note == "NULL" else note]
                for key, n, note in self.server.rows("SELECT id, n, note FROM d.items ORDER BY id")]

    def shake(self, relay, restart_sink):
        """Crash the relay, and restart both of its ends, under load."""
        with Load(self.server, first_id=1000) as load:
            for upset in (relay.crash_and_start, self.server.restart, relay.crash_and_start, restart_sink,
                          relay.crash_and_start, relay.crash_and_start):
                load.wait()
                upset()
                relay.wait_until_running()
            load.wait()


class StandardOutput(RelayTest):
    def follow(self, *options):
        out = servers.run(RELAY, "--listen=none", f"--source={self.server.option_file}", "--until-end", "-f", "json",
                          f"--state={self.folder}/state", *options)
        return [line["after"] for line in map(json.loads, out.splitlines()) if line["op"] == "insert"]

    def test_goes_on_from_its_state_across_ddl_and_logs(self):
        for mode, first in (([], 1), (["--gtid"], 11)):
            (self.folder / "state").unlink(missing_ok=True)
            self.assertEqual(self.follow(*mode), [])
            self.server.execute(f"INSERT INTO plain VALUES ({first}); ALTER TABLE plain CHANGE n m INT;"
                                "FLUSH BINARY LOGS; INSERT INTO plain VALUES (2); ALTER TABLE plain CHANGE m n INT")
            self.assertEqual(self.follow(*mode), [{"n": first}, {"m": 2}])
            self.server.execute("INSERT INTO plain VALUES (3)")
            self.assertEqual(self.follow(*mode), [{"n": 3}])
            self.assertEqual(self.follow(*mode), [])

    def test_a_prepared_branch_outlasts_a_stop(self):
        for mode in ([], ["--gtid"]):
            (self.folder / "state").unlink(missing_ok=True)
            self.follow(*mode)
            self.server.execute("XA START 'x'; INSERT INTO plain VALUES (1); XA END 'x'; XA PREPARE 'x'")
            self.server.execute("FLUSH BINARY LOGS; INSERT INTO plain VALUES (2)")
            self.assertEqual(self.follow(*mode), [{"n": 2}])
            self.server.execute("XA COMMIT 'x'")
            self.assertEqual(self.follow(*mode), [{"n": 1}])
            self.assertEqual(self.follow(*mode), [])

    def test_a_purged_log_is_an_error(self):
        self.follow()
        self.server.execute("INSERT INTO plain VALUES (1); FLUSH BINARY LOGS; INSERT INTO plain VALUES (2)")
        self.server.restart()
        self.server.rows(f"PURGE BINARY LOGS TO '{self.server.rows('SHOW BINARY LOGS')[-1][0]}'")
        for mode in ([], ["--gtid"]):
            self.refuses("1236", f"--source={self.server.option_file}", f"--state={self.folder}/state", *mode)

    def test_tls_never_falls_back(self):
        options = self.write("tls.cnf", self.server.option_file.read_text() + "ssl-mode=REQUIRED\n")
        self.refuses("2026", f"--source={options}", "--until-end")

    def test_bad_usage(self):
        self.refuses("--password' is unknown", "--password=s3cret", status=2)
        self.refuses("--source", status=2)
        self.refuses(r"bad.cnf:2: port", f"--source={self.write('bad.cnf', '[client]' + chr(10) + 'port=x')}", status=2)

    def test_health_and_metrics(self):
        relay = self.relay(f"--source={self.server.option_file}", "--max-lag=2").start()
        relay.wait_for(lambda: relay.get("/health") == (200, '{"status":"OK"}\n'), "health")
        servers.run("promtool", "check", "metrics", stdin=relay.get("/metrics")[1].encode())
        self.assertEqual(set(json.loads(relay.get("/about")[1])), {"version", "commit", "build"})
        self.assertEqual(relay.get("/about", "DELETE")[0], 405)

        servers.run(servers.HERE / "dbserver", "stop", self.server.folder)
        relay.wait_for(lambda: "not running" in relay.get("/health")[1], "the stop to show")
        self.assertEqual(relay.get("/health")[0], 503)
        servers.run(servers.HERE / "dbserver", "resume", self.server.folder)
        relay.wait_for(lambda: relay.get("/health")[0] == 200, "the relay to reconnect")
        relay.wait_for(lambda: "mysql2tarantool_seconds_behind 0\n" in relay.get("/metrics")[1], "lag to fall to zero")
        relay.stop()


class ToTarantool(RelayTest):
    CONFIG = """
app: {{data_file: {folder}/state, health: {{seconds_behind_master: 2}}}}
replication:
  mysql:
    addr: 127.0.0.1:{source}
    user: relay
    password: '{password}'
    dump: {{exec_path: '{dump}'}}
  tarantool: {{addr: '127.0.0.1:{sink}', user: repl, password: secret, request_timeout: 60s}}
  mappings:
{mappings}"""
    ITEMS = """
    - source: {schema: d, table: items, columns: [n, id, note]}
      dest: {space: items}
    - source: {schema: d, table: items, columns: [note]}
      dest: {space: notes, column: {note: {on_null: none}}}"""

    def setUp(self):
        super().setUp()
        self.tarantool = Tarantool(self.folder / "tarantool")
        self.addCleanup(self.tarantool.stop)

    def config(self, mappings=ITEMS, dump=None):
        return self.write("config.yml", self.CONFIG.format(
            folder=self.folder, source=self.server.port, password=Database.PASSWORD, sink=self.tarantool.port,
            dump=dump or servers.tool(self.flavor, "mysqldump"), mappings=mappings))

    def wait_until_equal(self, relay):
        items = self.items()
        notes = [[key, note or "none"] for key, _, note in items]
        relay.wait_for(lambda: self.tarantool.tuples("items") == items and self.tarantool.tuples("notes") == notes,
                       "the spaces to equal the table")

    def test_ends_equal_to_the_source(self):
        self.server.execute("INSERT INTO items VALUES (1, -5, 'it''s,\\n);\\n😀'), (2, 2, NULL);"
                            "UPDATE items SET note = 'a),(b' WHERE id = 1")
        relay = self.relay("-config", self.config()).start()
        self.wait_until_equal(relay)
        self.shake(relay, lambda: (self.tarantool.stop(), self.tarantool.start()))
        self.wait_until_equal(relay)
        self.server.execute("TRUNCATE items; INSERT INTO items (id, n) VALUES (7, 7)")
        self.wait_until_equal(relay)
        relay.stop()

    def test_the_first_load_and_the_log_give_the_same_values(self):
        row = "(%d, -1, 123456.79, 'b', 'a,c', 513, 9.90, '2020-01-02 03:04:05.6', NULL)"
        self.server.execute("CREATE TABLE kinds (id INT PRIMARY KEY, i INT, f FLOAT, e ENUM('a','b'),"
                            "s SET('a','b','c'), b BIT(10), d DECIMAL(5,2), t DATETIME(1), z INT);"
                            "INSERT INTO kinds VALUES " + row % 1)
        relay = self.relay("-config", self.config("""
    - source: {schema: d, table: kinds, columns: [i, f, e, s, b, d, t, z]}
      dest: {space: kinds, column: {i: {cast: unsigned}, z: {on_null: 4, cast: unsigned}}}""")).start()
        relay.wait_until_running()
        self.server.execute("INSERT INTO kinds VALUES " + row % 2)
        relay.wait_for(lambda: len(self.tarantool.tuples("kinds")) == 2, "both rows")
        single = struct.unpack("f", struct.pack("f", 123456.79))[0]
        values = [2 ** 64 - 1, single, 2, 5, 513, 9.9, "2020-01-02 03:04:05.6", 4]
        self.assertEqual(self.tarantool.tuples("kinds"), [[1, *values], [2, *values]])

    def test_is_unhealthy_while_dumping_or_lagging(self):
        dump = self.write("dump", f'#!/bin/sh\nwhile [ ! -e {self.folder}/go ]; do sleep 0.1; done\n')
        dump.chmod(0o755)
        relay = self.relay("-config", self.config(dump=dump)).start()
        relay.wait_for(lambda: "dump process" in relay.get("/health")[1], "the dump")
        self.assertEqual(relay.get("/health")[0], 503)
        self.write("go", "")
        relay.wait_for(lambda: relay.get("/health")[0] == 200, "the end of the dump")
        self.tarantool.process.send_signal(signal.SIGSTOP)
        self.server.execute("INSERT INTO items VALUES (1, 1, 'a')")
        relay.wait_for(lambda: "lag too big" in relay.get("/health")[1], "lag")
        self.assertEqual(relay.get("/health")[0], 503)
        self.tarantool.process.send_signal(signal.SIGCONT)
        relay.wait_for(lambda: relay.get("/health")[0] == 200, "the lag to fall")

    def test_takes_over_the_state_of_the_replicator(self):
        self.server.execute("INSERT INTO items VALUES (1, 1, 'before'); FLUSH BINARY LOGS")
        self.write("state", json.dumps({"name": self.server.rows("SHOW BINARY LOGS")[-1][0], "pos": 4}))
        self.server.execute("INSERT INTO items VALUES (2, 2, 'after')")
        servers.run(RELAY, "--listen=none", "--until-end", "-config", self.config())
        self.assertEqual(self.tarantool.tuples("items"), [[2, 2, "after"]])

    def test_without_mysqldump_it_follows_the_log_only(self):
        self.server.execute("INSERT INTO items VALUES (1, 1, 'before')")
        self.refuses("following the log only", "--until-end", "-config", self.config(dump="/no/such"), status=0)
        self.assertEqual(self.tarantool.tuples("items"), [])

    def test_bad_configurations_name_the_key(self):
        self.refuses("dest.space: is missing", "-config", self.config("    - source: {schema: d, table: t}"), status=2)
        self.refuses("source.table: d.plain .* no primary key", "-config",
                     self.config("    - {source: {schema: d, table: plain}, dest: {space: items}}"), status=2)


def elements(data):
    """The (tag, content) pairs of th2's transport protocol."""
    while data:
        tag, size = struct.unpack_from("<BI", data)
        assert len(data) >= 5 + size
        yield tag, data[5:5 + size]
        data = data[5 + size:]


class ToRabbit(RelayTest):
    def configure(self, port):
        self.write("custom.json", json.dumps({
            "connection": {"Host": "127.0.0.1", "Port": self.server.port, "Username": "relay",
                           "Password": Database.PASSWORD}, "Schemas": {"d": ["items"]}, "Alias": "${TZ}-alias"}))
        self.write("box.json", '{"bookName": "book"}')
        self.write("rabbitMQ.json", json.dumps(
            {"host": "127.0.0.1", "port": str(port), "vHost": "/", "username": "guest", "password": "guest"}))
        self.write("mq.json", json.dumps({"queues": {
            "out": {"name": "changes", "exchange": "", "attributes": ["publish", "transport-group"]},
            "events": {"name": "events", "exchange": "", "attributes": ["publish", "event"]}}}))
        return ["-config-file-path", self.folder, f"--state={self.folder}/state"]

    def decode(self, batch):
        fields = dict(elements(dict(elements(batch))[50]))
        self.assertEqual((fields[101], fields[102]), (b"book", b"UTC-alias"))
        for _, group in elements(fields[51]):
            message = dict(elements(dict(elements(dict(elements(group))[41]))[20]))
            identity, words = dict(elements(message[10])), [word.decode() for _, word in elements(message[11])]
            self.assertEqual((identity[103], identity[104], message[12]), (b"UTC-alias", b"\1", b"json"))
            properties = dict(zip(words[::2], words[1::2]))
            self.assertEqual(set(properties), {"name", "pos", "seq", "timestamp"})
            yield struct.unpack("<q", identity[105])[0], properties, json.loads(message[21])

    def test_has_every_change_in_order(self):
        rabbit = Rabbit(self.folder / "rabbit")
        self.addCleanup(rabbit.close)
        relay = self.relay(*self.configure(rabbit.port)).start()
        relay.wait_until_running()
        self.server.execute("INSERT INTO items VALUES (1, 1, 'before there is a queue')")
        relay.wait_for(lambda: "no queue is bound" in relay.said(), "the message to come back")
        messages = [message for batch in rabbit.take_all(b"changes") for message in self.decode(batch)]
        self.shake(relay, lambda: (rabbit.stop(), rabbit.start()))
        self.server.execute("INSERT INTO items (id, n, note) VALUES (0, 0, 'last')")

        def has_last():
            messages.extend(message for batch in rabbit.take_all(b"changes") for message in self.decode(batch))
            return messages and "last" in str(messages[-1][2])
        relay.wait_for(has_last, "the last change")
        relay.stop()

        sequences = [sequence for sequence, _, _ in messages]
        self.assertEqual(sequences, sorted(set(sequences)))
        first_seen = {(properties["name"], int(properties["pos"])): body for _, properties, body in messages}
        self.assertEqual(list(first_seen), sorted(first_seen))
        rows = {}
        for body in first_seen.values():
            for row in body.get("Deleted", []) + [pair["Before"] for pair in body.get("Updated", [])]:
                self.assertEqual(rows.pop(row["id"])[1], row["n"])
            for row in body.get("Inserted", []) + [pair["After"] for pair in body.get("Updated", [])]:
                rows[row["id"]] = [row["id"], row["n"], row["note"]]
        self.assertEqual(sorted(rows.values()), self.items())

    def test_bad_configurations_name_the_key(self):
        arguments = self.configure(free_port())
        self.write("mq.json", '{"queues": {}}')
        self.refuses("mq.json: queues: no pin", *arguments, status=2)
        self.write("custom.json", '{"Connection": {"Password": "s3cret" x}}')
        self.refuses("custom.json:1: bad JSON", *arguments, status=2)


class ToReplica(RelayTest):
    def setUp(self):
        harness.TestCase.setUp(self)
        self.server, self.target = Database(self.flavor, 1), Database(self.flavor, 2)
        self.addCleanup(self.server.stop)
        self.addCleanup(self.target.stop)
        self.arguments = ["--sink=replica", f"--source={self.server.option_file}",
                          f"--target={self.target.option_file}"]
        self.replica = "SLAVE" if self.flavor in ("mariadb", "mysql57") else "REPLICA"

    @classmethod
    def setUpClass(cls):
        pass

    def is_equal(self):
        try:
            return [row for row in self.target.snapshot() if not row[0].startswith("binlogconv")] \
                == self.server.snapshot()
        except servers.Failure:  # DDL came between its two queries.
            return False

    def start_native(self, by_gtid):
        self.target.rows("SET sql_log_bin=0; DROP DATABASE d")
        self.server.execute(Load.TABLES)
        settings = {"HOST": "'127.0.0.1'", "PORT": self.server.port, "USER": "'relay'",
                    "PASSWORD": f"'{Database.PASSWORD}'"}
        if self.flavor == "mariadb":
            settings["USE_GTID"] = "slave_pos" if by_gtid else "no"
        else:
            settings.update(AUTO_POSITION=int(by_gtid), SSL=int(self.flavor != "mysql57"))
        verb, prefix = ("MASTER", "MASTER") if self.replica == "SLAVE" else ("REPLICATION SOURCE", "SOURCE")
        self.target.rows(f"CHANGE {verb} TO " + ", ".join(f"{prefix}_{key}={value}" for key, value in settings.items()))
        self.target.rows(f"START {self.replica}")
        wait_for(self.is_equal, "native replication")

    def test_ends_equal_to_the_source(self):
        for server in (self.server, self.target):
            server.execute(Load.TABLES)
        relay = self.relay(*self.arguments).start()
        relay.wait_until_running()
        self.shake(relay, self.target.restart)
        self.server.execute("SET binlog_format=STATEMENT; INSERT INTO plain VALUES (RAND() * 1e9);"
                            "RENAME TABLE plain TO other; CREATE TABLE plain LIKE other")
        relay.wait_for(self.is_equal, "the target to equal the source")
        relay.stop()

    def alternate(self, by_gtid):
        self.start_native(by_gtid)
        relay = self.relay(*self.arguments, "--native-slave-takeover")
        with Load(self.server) as load:
            for _ in range(5):
                load.wait()
                relay.start().wait_until_running()
                load.wait()
                relay.stop()
                self.target.rows(f"START {self.replica}")
            load.wait()
        self.assertNotIn("warning", relay.said())
        wait_for(self.is_equal, "the native replica to end equal to the source")

    def test_alternates_with_native_replication_by_position(self):
        self.alternate(by_gtid=False)

    def test_alternates_with_native_replication_by_gtid(self):
        self.alternate(by_gtid=True)

    def test_refuses_what_is_unsafe(self):
        takeover = [*self.arguments, "--native-slave-takeover"]
        self.refuses("is no replica", *takeover)
        self.start_native(by_gtid=False)
        self.refuses("native replica is running", *self.arguments)
        relay = self.relay(*takeover).start()
        relay.wait_until_running()
        relay.kill()
        self.target.rows(f"START {self.replica}")
        self.refuses("also has a restart point", *takeover)

        self.target.rows("SET sql_log_bin=0; DELETE FROM binlogconv.relay_state; INSERT INTO d.items (id) VALUES (1)")
        self.server.execute("INSERT INTO items (id) VALUES (1)")
        status = self.target.client("-e", f"SHOW {self.replica} STATUS")
        wait_for(lambda: b"\t1062\t" in subprocess.check_output(status), "the native replica to fail")
        self.refuses("stopped on an error", *takeover)


if __name__ == "__main__":
    servers.main()
