"""--checkpoint: a replay that is killed anywhere goes on from where its script says, and ends with the source's rows.

CHECKPOINT_ROUNDS sets how often each kind of script is replayed (default 1).
"""
import os
import random
import re
import subprocess

import servers
from servers import harness

OPTION = "--checkpoint=recovery.place"
TABLES = ("CREATE TABLE t (id INT PRIMARY KEY, n INT); CREATE TABLE plain (n INT);"
          "CREATE TABLE steps (n INT) ENGINE=MyISAM; CREATE TABLE a (n INT); CREATE TABLE b (n INT);")


def workload(choose, first):
    """No part of it can run twice, or not at all, without showing in the rows."""
    for key in range(first, first + 30):
        yield (f"BEGIN; INSERT INTO t VALUES ({key}, 0); INSERT INTO a VALUES ({key});"
               f"UPDATE t SET n = n + 1 WHERE id = {choose.randint(0, key)}; COMMIT;")
        if key % 10 == 9:
            yield choose.choice([f"CREATE TABLE made{key} SELECT 1 AS n;", f"INSERT INTO steps VALUES ({key});",
                                 f"CREATE TABLE made{key} (n INT); INSERT INTO made{key} VALUES (1);"])


class Checkpoint(servers.ServerTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.server.rows("CREATE USER dba@localhost; GRANT ALL ON d.* TO dba@localhost;"
                        "GRANT CREATE, SELECT, INSERT, UPDATE, DELETE ON recovery.* TO dba@localhost")

    user, tables = "dba", TABLES

    def client(self):
        return self.server.client(f"--user={self.user}")

    def attempt(self, script):
        return servers.attempt(*self.client(), stdin=script)

    def refusal(self, script):
        done = self.attempt(script)
        self.assertNotEqual(done.returncode, 0)
        return done.stderr.decode().splitlines()[-1]

    def dump(self, *options):
        place = "--source-data=2" if self.flavor in ("mysql84", "mysql9") else "--master-data=2"
        return self.write("dump.sql", self.server.dump(place, *options))

    def record(self, *workloads):
        """Logs of the workloads, the rows after them, and a server that is as it was before them."""
        self.server.execute(self.tables)
        self.schema = self.dump("--no-data")
        self.server.rotate()
        logs = []
        for sql in workloads:
            self.server.execute(sql)
            logs.append(self.server.rotate())
        expected = self.server.snapshot()
        self.restore()
        return logs, expected

    def restore(self):
        self.server.clear()
        self.server.execute(self.tables)

    def convert(self, *arguments):
        return harness.convert("-fsql", OPTION, f"--schema={self.schema}", *arguments)

    def check_rows(self, expected):
        servers.compare([row for row in self.server.snapshot() if not row[0].startswith("recovery")], expected)

    def kill_inside(self, script, size):
        """Kill a client that has been given so much of the script, wherever it has got to by then."""
        marker = b"SELECT 'there';\n"
        starts = [found.end() for found in re.finditer(rb"(?m)^(COMMIT|DO 0);;?\n", script[:size])]
        if starts:  # It gets at least that far.
            at = starts[max(len(starts) - 2, 0)]
            marker = marker.replace(b";", b";;") if script[:at].endswith(b";;\n") else marker
            script, size = script[:at] + marker + script[at:], size + len(marker)
        command = [*self.client(), "--unbuffered"]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as client:
            client.stdin.write(script[:script.rfind(b"\n", 0, size) + 1])
            client.stdin.flush()
            if starts:
                self.assertEqual(client.stdout.readline(), b"there\n")
            client.kill()

    def has_run(self, statement, logs, place):
        """What the operator finds out by looking at the tables."""
        sql = harness.convert("-fsql", f"--schema={self.schema}", f"--transaction={place}", *logs).decode()
        tables = [name for name, in self.server.rows("SHOW TABLES FROM d")]
        if "change to d.steps" in statement:
            key = re.search(r"INSERT INTO `d`.`steps`[^;]*\((\d+)\)", sql)[1]
            return self.server.rows(f"SELECT n FROM d.steps WHERE n = {key}") != []
        name = re.search(r"made\d+", sql)[0]
        if re.search("CREATE TABLE `made", sql) and name in tables:  # Its rows commit apart from it.
            self.server.execute(f"DROP TABLE {name}")
            return False
        return name in tables

    def follow_advice(self, script, logs):
        """The option that the script prints if it is run again; None if it runs."""
        done = self.attempt(script)
        if done.returncode == 0:
            return None
        said = done.stderr.decode().splitlines()[-1]
        options = re.findall(r"--start-position=\S+", said)
        self.assertRegex(said, "binlogconv: (the replay stands elsewhere|a statement may have run)")
        return options[-1 if "It is" in said and self.has_run(said, logs, options[0].split("=")[1]) else 0]

    def test_killed_at_random_points(self):
        choose = random.Random(1)
        logs, expected = self.record(*("".join(workload(choose, first)) for first in (0, 30, 60)))
        for mode in [[], ["--merge=4"], ["--compact"]] * int(os.environ.get("CHECKPOINT_ROUNDS", 1)):
            script = self.convert(*mode, *logs)
            for _ in range(4):
                self.kill_inside(script, choose.randrange(len(script) // 2))
                if not (option := self.follow_advice(script, logs)):
                    break
                script = self.convert(*mode, option, *logs)
            else:
                servers.output(self.attempt(script))
            self.check_rows(expected)
            self.restore()

    def test_a_statement_in_doubt_never_runs_twice_unasked(self):
        swap = "RENAME TABLE a TO spare, b TO a, spare TO b"
        logs, expected = self.record(f"INSERT INTO a VALUES (1); {swap}; INSERT INTO a VALUES (2)")
        script = self.convert(*logs)
        self.attempt(script[:script.index(b"RENAME TABLE")])
        again, onwards = re.findall(r"--start-position=\S+", said := self.refusal(script))
        self.assertIn("It is: RENAME TABLE a TO spare", said)

        script = self.convert(again, *logs)
        servers.output(self.attempt(script[:script.index(b"UPDATE", script.index(b"RENAME TABLE"))]))
        self.assertEqual(self.refusal(script).split("binlogconv: ")[1], said.split("binlogconv: ")[1])
        servers.output(self.attempt(self.convert(onwards, *logs)))
        self.check_rows(expected)

    def test_a_rolled_back_transaction_that_leaves_a_part_is_shown(self):
        self.user = "root"
        logs, expected = self.record(
            "SET binlog_format=STATEMENT; INSERT INTO a VALUES (1);"
            "BEGIN; INSERT INTO a VALUES (2); INSERT INTO steps VALUES (7); COMMIT; INSERT INTO a VALUES (3)")
        script = self.convert("--merge=100", *logs)
        self.attempt(script[:script.index(b"UPDATE", script.index(b"INSERT INTO steps"))])
        self.assertEqual(self.server.rows("SELECT n FROM d.a; SELECT n FROM d.steps"), [["1"], ["7"]])
        self.assertRegex(said := self.refusal(script), "take back any change to MyISAM .* INSERT INTO a VALUES .2")
        self.server.execute("DELETE FROM steps")
        servers.output(self.attempt(self.convert("--merge=100", re.search(r"--start-position=\S+", said)[0], *logs)))
        self.check_rows(expected)
        self.assertIn("stands elsewhere", self.refusal(script))

    def test_a_temporary_table_does_not_outlive_its_replay(self):
        self.user = "root"
        logs, expected = self.record(
            "SET binlog_format=STATEMENT; INSERT INTO b VALUES (1); CREATE TEMPORARY TABLE a (n INT);"
            "INSERT INTO plain VALUES (1); INSERT INTO a VALUES (2); INSERT INTO b SELECT n FROM a")
        script = self.convert(*logs)
        for end in b"INSERT INTO a", b"CREATE TEMPORARY":
            self.restore()
            self.attempt(script[:script.index(end)])
            option = re.search(r"--start-position=\S+", self.refusal(script))[0]
            if end == b"INSERT INTO a":
                harness.run("-fsql", OPTION, option, *logs, status=1, cause="needs the temporary table d.a")
        servers.output(self.attempt(self.convert(option, *logs)))
        self.check_rows(expected)

    def test_no_trigger_waits_for_the_end(self):
        """A script that goes on from a later place would lack it."""
        self.user = "root"
        logs, expected = self.record(
            "CREATE TRIGGER copies AFTER INSERT ON a FOR EACH ROW INSERT INTO b VALUES (NEW.n);"
            "INSERT INTO plain VALUES (1)", "INSERT INTO a VALUES (1)")
        harness.run("-fsql", OPTION, f"--schema={self.schema}", "--rows=sql", *logs, status=1,
                    cause="with --checkpoint the trigger d.copies cannot wait")
        servers.output(self.attempt(script := self.convert("--rows=sql", logs[0])))
        servers.output(self.attempt(self.convert(self.follow_advice(script, logs), *logs)))
        self.check_rows(expected)

    def test_merged_transactions_that_commit_early_store_their_place(self):
        """A value that no SQL spells needs a BINLOG statement, whose description must come between commits."""
        kind, sql = "JSON", "INSERT INTO bits VALUES (257); INSERT INTO odd SELECT JSON_ARRAY(f) FROM bits"
        if self.server.mariadb:
            kind = "VARCHAR(86) COMPRESSED CHARSET utf8"
            sql = "INSERT INTO odd VALUES (REPEAT('ß', 86)); UPDATE odd SET v = CONCAT(v, ' ')"
        self.user, self.tables = "root", TABLES + f"CREATE TABLE odd (v {kind}); CREATE TABLE bits (f BIT(9));"
        logs, expected = self.record(f"INSERT INTO plain VALUES (1), (2); {sql}; INSERT INTO plain VALUES (3)")
        script = self.convert("--merge=100", *logs)
        servers.output(self.attempt(script[:script.index(b"BINLOG")]))
        self.assertEqual(self.server.rows("SELECT COUNT(*) FROM d.plain"), [["2"]])
        servers.output(self.attempt(self.convert("--merge=100", self.follow_advice(script, logs), *logs)))
        self.check_rows(expected)

    def test_scripts_run_only_in_order_and_once(self):
        logs, expected = self.record(*(f"INSERT INTO plain VALUES ({key}), (9)" for key in range(3)))
        first, second, third = (self.convert(log) for log in logs)
        servers.output(self.attempt(first))
        for script in first, third:
            self.assertRegex(self.refusal(script), f"stands elsewhere: convert with --start-position={logs[0].name}:")
        self.server.replay(servers.osp_to_sql(self.convert("-fosp", logs[1])), "--binary-mode")
        servers.output(self.attempt(third))
        servers.output(self.attempt(self.convert(self.follow_advice(second, logs), *logs)))
        self.check_rows(expected)

        self.server.rows("DELETE FROM recovery.place")
        servers.output(self.attempt(second))

    def test_a_replay_from_a_dump_goes_on_after_an_error(self):
        self.server.execute(TABLES + "INSERT INTO t VALUES (1, 1)")
        dump = self.dump()
        self.server.execute("INSERT INTO a VALUES (1); INSERT INTO b VALUES (2); INSERT INTO t VALUES (2, 2)")
        expected, arguments = self.server.snapshot(), ["-fsql", OPTION, f"--from-dump={dump}", self.server.rotate()]
        self.server.replay(dump.read_bytes())
        self.server.execute("INSERT INTO t VALUES (2, 0)")
        self.assertIn("Duplicate", self.refusal(script := harness.convert(*arguments)))
        self.server.execute("DELETE FROM t WHERE id = 2")
        servers.output(self.attempt(harness.convert(self.follow_advice(script, []), *arguments)))
        self.check_rows(expected)


if __name__ == "__main__":
    servers.main()
