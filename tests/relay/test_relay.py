"""binlogconv-relay with a real source: what all sinks share, and the one for standard output."""
import json
import re

from services import RELAY, RelayTest, servers
from soak import Soak, rows_after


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

    def test_present_definitions_name_no_rows_from_before_their_ddl(self):
        start = self.server.place()
        self.server.execute("SET TIMESTAMP = UNIX_TIMESTAMP() - 60; INSERT INTO plain VALUES (1);"
                            "INSERT INTO items VALUES (1, 1, 'a'); FLUSH BINARY LOGS;"
                            "ALTER TABLE plain CHANGE n m INT; INSERT INTO plain VALUES (2)")
        self.assertEqual(self.follow(*start), [{"@1": 1}, {"id": 1, "n": 1, "note": "a"}, {"m": 2}])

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

    def test_goes_past_a_transaction_that_it_is_told_to_leave_out(self):
        self.follow()
        self.server.execute("RENAME TABLE items TO other, plain TO items; INSERT INTO items VALUES (1)")
        script = [f"--source={self.server.option_file}", f"--state={self.folder}/state", "--table=d.items"]
        said = self.refuses("cannot split.* --exclude-transaction", *script)
        place = ":".join(re.search(r"(bin\.\d+)\D+(\d+)", said).groups())
        start = self.refuses("lies inside", *script, f"--exclude-transaction={place}").split()[-1]
        for _ in range(2):
            self.catch_up(*script, f"--exclude-transaction={start}")

    def test_filters_know_the_sources_triggers_views_and_routines(self):
        self.server.execute("""
            CREATE VIEW shown AS SELECT * FROM items; CREATE TABLE other (n INT);
            CREATE TABLE gone (n INT); CREATE VIEW broken AS SELECT * FROM gone; DROP TABLE gone;
            SET sql_mode='NO_BACKSLASH_ESCAPES';
            DELIMITER //
            CREATE PROCEDURE fill() BEGIN DO ';;\\'; UPDATE items SET n = 1; END //
            CREATE TRIGGER echo AFTER INSERT ON plain FOR EACH ROW BEGIN DO ';;\\'; CALL fill(); END //""")
        arguments = f"--source={self.server.option_file}", f"--state={self.folder}/state", "--table=d.items"
        self.catch_up(*arguments)
        self.server.execute("SET binlog_format=STATEMENT; INSERT INTO other VALUES (1)")
        self.catch_up(*arguments)
        for sql, way in ("INSERT INTO plain VALUES (1)", "procedure d.fill"), ("DELETE FROM shown", "view d.shown"):
            self.server.execute("SET binlog_format=STATEMENT;" + sql)
            self.refuses(f"d.items through the {way}", *arguments)
            self.catch_up(*arguments, "--allow=lossy")

    def test_bad_usage(self):
        self.refuses("--password' is unknown", "--password=s3cret", status=2)
        self.refuses("--source", status=2)
        self.refuses("--target needs --sink=replica", "--sink=stdout", f"--target={self.server.option_file}", status=2)
        self.refuses(r"bad.cnf:2: port", f"--source={self.write('bad.cnf', '[client]' + chr(10) + 'port=x')}", status=2)

    def test_health_and_metrics(self):
        relay = self.relay(f"--source={self.server.option_file}", "--max-lag=2").start()
        relay.wait_for(lambda: relay.get("/health") == (200, '{"status":"OK"}\n'), "health")
        servers.run("promtool", "check", "metrics", stdin=relay.get("/metrics")[1].encode())
        self.assertEqual(set(json.loads(relay.get("/about")[1])), {"version", "commit", "build"})
        self.assertEqual(relay.get("/about", "DELETE")[0], 405)

        self.server.control("stop")
        relay.wait_for(lambda: "not running" in relay.get("/health")[1], "the stop to show")
        self.assertEqual(relay.get("/health")[0], 503)
        self.server.control("resume")
        relay.wait_for(lambda: relay.get("/health")[0] == 200, "the relay to reconnect")
        relay.wait_for(lambda: "mysql2tarantool_seconds_behind 0\n" in relay.get("/metrics")[1], "lag to fall to zero")
        relay.stop()

    def test_soak(self):
        soak = Soak(self)
        relay = self.relay(f"--source={soak.login(self.server)}", f"--state={self.folder}/state", "-f", "json",
                           "--table=d.items")
        soak.run(relay)
        relay.wait_for(lambda: b"the last" in (self.folder / "out").read_bytes()[-1000:], "the last change")
        relay.stop()

        lines = [json.loads(line) for line in (self.folder / "out").read_bytes().splitlines() if line.endswith(b"}")]
        changes = [((line["file"], line["pos"], json.dumps(line)), [(line.get("before"), line.get("after"))])
                   for line in lines if line["op"] in ("insert", "update", "delete")]
        self.assertEqual(rows_after(changes), self.items())


if __name__ == "__main__":
    servers.main()
