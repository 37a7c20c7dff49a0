"""A source that is lost, reset or replaced: each row comes once, or the relay stops and says why."""
import json
import random

from link import Link
from services import RELAY, Database, Relay, harness, servers, wait_for

MODES = [], ["--gtid"]


class Reconnect(servers.ServerTest):
    @classmethod
    def setUpClass(cls):
        cls.server = Database(cls.flavor, 1)
        cls.addClassCleanup(cls.server.stop)

    def setUp(self):
        super().setUp()
        self.server.execute("CREATE TABLE t (id INT, pad TEXT)")
        self.link = Link(self.server.port)
        self.addCleanup(self.link.close)
        keys = f"port={self.link.own_port}\nssl-mode=DISABLED\n"
        source = self.write("link.cnf", self.server.option_file.read_text() + keys)
        self.arguments = ["-fjson", f"--source={source}", f"--state={self.folder}/state"]

    def ids(self, output):
        return [line["after"]["id"] for line in map(json.loads, output.splitlines()) if line["op"] == "insert"]

    def once(self, *options):
        return servers.attempt(RELAY, "--listen=none", "--until-end", *self.arguments, *options)

    def follow(self, *options):
        return self.ids(servers.output(self.once(*options)))

    def start_anew(self, *options):
        for name in "state", "out":
            (self.folder / name).unlink(missing_ok=True)
        self.assertEqual(self.follow(*options), [])

    def run_through_cuts(self, mode, sizes, last):
        """The ids that a relay gives up to `last`, over connections that are cut after these sizes."""
        self.link.cut_after(*sizes)
        relay = Relay(self.folder, *self.arguments, *mode).start()
        self.addCleanup(relay.kill)
        relay.wait_for(lambda: f'"id":{last},'.encode() in (self.folder / "out").read_bytes(), "the last row")
        relay.stop()
        self.assertEqual(self.link.cuts + self.link.event_cuts, [])
        self.assertNotIn("left out", relay.said())
        return self.ids((self.folder / "out").read_bytes())

    def insert(self, ids):
        return "INSERT INTO t VALUES " + ",".join(f"({key}, REPEAT('x', 300))" for key in ids) + ";"

    def reset(self, server):
        server.rows("RESET BINARY LOGS AND GTIDS" if self.flavor in ("mysql84", "mysql9") else "RESET MASTER")

    def let_the_second_pass(self):
        """A log is told from another of its name by the second in which it was begun."""
        began = self.server.rows("SELECT UNIX_TIMESTAMP()")
        wait_for(lambda: self.server.rows("SELECT UNIX_TIMESTAMP()") != began, "the next second")

    def test_cuts_inside_transactions(self):
        choose = random.Random(1)
        for mode in MODES:
            self.start_anew(*mode)
            self.server.execute(f"XA START 'x'; {self.insert([0])} XA END 'x'; XA PREPARE 'x'")
            self.server.execute("".join(
                f"BEGIN; {self.insert(range(first, first + 50))} {self.insert(range(first + 50, first + 100))} COMMIT;"
                + choose.choice(["", "FLUSH BINARY LOGS;" * 2, f"CREATE OR REPLACE VIEW v{first} AS SELECT 1;"])
                for first in range(1, 801, 100)) + f"XA COMMIT 'x'; {self.insert([801])}")
            sizes = [choose.randrange(10000, 60000) for _ in range(5)]
            self.assertEqual(self.run_through_cuts(mode, sizes, 801), [*range(1, 801), 0, 801])

    def test_cuts_where_a_stream_or_a_log_starts(self):
        for mode in MODES:
            self.start_anew(*mode)
            self.server.execute(f"FLUSH BINARY LOGS; {self.insert([1])} FLUSH BINARY LOGS; {self.insert([2])}")
            self.link.cut_at_events(1, 2, 3, 4, 5, 6, 1)
            self.assertEqual(self.run_through_cuts(mode, [], 2), [1, 2])

    def test_a_cut_while_a_prepared_branch_is_read_again(self):
        for mode in MODES:
            self.start_anew(*mode)
            self.server.execute(f"XA START 'x'; {self.insert([0])} XA END 'x'; XA PREPARE 'x'")
            self.server.execute(self.insert(range(1, 200)))
            self.assertEqual(self.follow(*mode), list(range(1, 200)))
            self.server.execute(f"XA COMMIT 'x'; {self.insert([200])}")
            self.assertEqual(self.run_through_cuts(mode, [30000], 200), [0, 200])

    def test_a_reset_is_a_gap_even_if_the_new_log_has_the_same_places(self):
        for mode in MODES:
            self.reset(self.server)
            self.start_anew(*mode)
            self.server.execute(self.insert([1]))
            self.assertEqual(self.follow(*mode), [1])
            self.let_the_second_pass()
            self.reset(self.server)
            self.server.execute(self.insert([2]) + self.insert([3]))
            done = self.once(*mode)
            self.assertRegex(done.stderr.decode(), "saved state goes on at bin.000001:.*reset.*start anew")
            self.assertEqual((done.returncode, done.stdout), (1, b""))

    def test_a_position_past_the_end_of_its_log(self):
        done = self.once(f"--from-log={self.server.rows('SHOW BINARY LOGS')[-1][0]}", "--from-position=99999999")
        self.assertRegex(done.stderr.decode(), "does not have that place|1236")
        self.assertEqual(done.returncode, 1)

    def test_odd_gtids(self):
        """MariaDB's numbers go backwards; MySQL's have tags and holes."""
        source = "3e11fa47-71ca-11e1-9e33-c80aa942956"
        for domain, mode in enumerate(MODES, 1):
            self.start_anew(*mode)
            for key, (server, number) in enumerate([(2, 100), (3, 7), (2, 101), (4, 1)]):
                tag = f":t{server}" if self.flavor in ("mysql84", "mysql9") else ""
                gtid = (f"gtid_domain_id={domain}, server_id={server}, gtid_seq_no={number}" if self.server.mariadb else
                        f"gtid_next='{source}{domain}{tag}:{number}'")
                self.server.execute(f"SET {gtid}; {self.insert([key])}")
                if key == 1:
                    self.server.rotate()
                self.assertEqual(self.follow(*mode), [key])
            self.assertEqual(self.follow(*mode), [])

    def test_a_failover_while_the_relay_runs(self):
        with Database(self.flavor, 2) as other:
            other.rows("SET sql_log_bin=0; CREATE TABLE d.t (id INT, pad TEXT)")
            self.reset(other)
            self.reset(self.server)
            self.server.execute(self.insert([0]))
            self.start_anew("--gtid")
            relay = Relay(self.folder, *self.arguments, "--gtid").start()
            self.addCleanup(relay.kill)
            self.server.execute(self.insert([1]))
            relay.wait_for(lambda: b'"id":1,' in (self.folder / "out").read_bytes(), "the first row")
            other.replay(harness.convert("-fsql", "--keep-gtids", "--rows=binlog", self.server.rotate()))
            other.execute(self.insert([2]))
            self.link.port = other.port
            self.link.cut()
            relay.wait_for(lambda: b'"id":2,' in (self.folder / "out").read_bytes(), "the second row")
            relay.stop()
            self.assertEqual(self.ids((self.folder / "out").read_bytes()), [1, 2])


if __name__ == "__main__":
    servers.main()
