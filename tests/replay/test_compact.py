#!/usr/bin/env python3
"""--compact gives what a full replay gives. COMPACT_SEEDS, such as 1-500, makes the random test longer."""
import os

import servers
from contended_workload import NAMES, Workload
from generate import seed_range
from servers import Failure, harness


class Compact(servers.ServerTest):
    def prepare(self, tables, rows=""):
        """Set the tables up, and keep what brings them back."""
        self.server.execute(tables + rows)
        self.schema = self.write("schema.sql", self.server.dump("--no-data", "--skip-dump-date"))
        self.dump = self.server.dump()

    def convert(self, *arguments):
        return harness.convert("--format=sql", "--schema", self.schema, *arguments)

    def replayed(self, *arguments):
        self.server.replay(self.dump)
        self.server.replay(self.convert(*arguments))
        return self.server.snapshot()

    def copy_rows(self, source, target):
        columns = {"plain": "id, a, b, at", "derived": "id, part, a, b"}
        self.server.execute("SET foreign_key_checks=0;" + "".join(
            f"DELETE FROM {target}{name}; INSERT INTO {target}{name} ({columns.get(name, 'id, a, b')}) "
            f"SELECT {columns.get(name, 'id, a, b')} FROM {source}{name};" for name in NAMES))

    def check_seed(self, seed):
        reversible = seed % 2 == 0
        workload = Workload(seed, reversible)
        self.server.clear()
        self.server.execute(workload.tables + "".join(
            f"CREATE TABLE old_{name} AS SELECT * FROM {name};" for name in NAMES))
        self.server.execute(workload.transactions(60), "--force")
        self.copy_rows("", "old_")
        self.schema = self.write("schema.sql", self.server.dump("--no-data", "--skip-dump-date"))
        before = self.server.snapshot()
        log = self.server.record(workload.transactions(200), "--force")
        after = self.server.snapshot()
        for options in (["--compact"], ["--compact", f"--merge={2 + seed % 40}"], ["--compact", "--check-rows"],
                        ["--compact", "--table=.*"], []):
            if reversible:
                self.server.replay(self.convert("--undo", *options, log))
                servers.compare(self.server.snapshot(), before)
            else:
                self.copy_rows("old_", "")
            self.server.replay(self.convert(*options, log))
            servers.compare(self.server.snapshot(), after)

    def test_contended_rows(self):
        for seed in seed_range(os.environ.get("COMPACT_SEEDS", "1-2")):
            with self.subTest(seed=seed):
                self.check_seed(seed)

    def test_no_counter_is_lower(self):
        self.prepare("""CREATE TABLE queue (id INT AUTO_INCREMENT PRIMARY KEY, u INT UNIQUE);
            CREATE TABLE side (id INT PRIMARY KEY, n INT AUTO_INCREMENT, KEY (n));
            CREATE TABLE lowered (id INT AUTO_INCREMENT PRIMARY KEY);""",
                     "INSERT INTO queue VALUES (1, 1); INSERT INTO side VALUES (1, 1)")
        log = self.server.record("""UPDATE queue SET u = 2; INSERT INTO queue VALUES (50, 1);
            DELETE FROM queue WHERE id = 50; UPDATE queue SET u = 1;
            DELETE FROM side; INSERT INTO side VALUES (1, 50);
            INSERT INTO lowered VALUES (50); UPDATE lowered SET id = 2""")
        after = self.server.snapshot()
        self.assertEqual(self.replayed("--compact", log), after)
        self.assertEqual(self.server.rows("""USE d; INSERT INTO queue VALUES (); INSERT INTO side (id) VALUES (2);
            INSERT INTO lowered VALUES (); SELECT MAX(id) FROM queue; SELECT MAX(n) FROM side;
            SELECT MAX(id) FROM lowered"""), [["51"]] * 3)

    def test_after_a_skipped_change_it_assigns_what_a_full_replay_does(self):
        self.prepare("CREATE TABLE t (id INT PRIMARY KEY, a INT, b INT);", "INSERT INTO t VALUES (1, 0, 0), (2, 0, 0)")
        log = self.server.record("""INSERT INTO t VALUES (3, 0, 0); UPDATE t SET b = 1 WHERE id = 2;
            SET binlog_format=STATEMENT; UPDATE t SET a = 666; SET binlog_format=ROW;
            UPDATE t SET a = 5 WHERE id = 1; UPDATE t SET a = 666 WHERE id = 1; UPDATE t SET b = 2 WHERE id > 1""")
        self.assertEqual(self.replayed("--skip=666$", "--compact", log), self.replayed("--skip=666$", log))
        self.assertEqual(self.server.rows("SELECT a, b FROM d.t"), [["666", "0"], ["0", "2"], ["0", "2"]])

    def test_a_cascade_that_the_definitions_lack_stops_the_script(self):
        self.prepare("CREATE TABLE p (id INT PRIMARY KEY, v INT);", "INSERT INTO p VALUES (1, 1)")
        child = "CREATE TABLE c (p INT, FOREIGN KEY (p) REFERENCES p (id) ON DELETE CASCADE); INSERT INTO c VALUES (1)"
        self.server.execute(child)
        complete = self.write("complete.sql", self.server.dump("--no-data", "--skip-dump-date"))
        log = self.server.record("DELETE FROM p; INSERT INTO p VALUES (1, 2)")
        self.server.execute("UPDATE p SET v = 1; INSERT INTO c VALUES (1)")
        with self.assertRaisesRegex(Failure, "d.c has a cascading foreign key: convert with a --schema"):
            self.server.replay(self.convert("--compact", log))
        self.schema = complete
        self.server.replay(self.convert("--compact", log))
        self.assertEqual(self.server.rows("SELECT v FROM d.p; SELECT COUNT(*) FROM d.c"), [["2"], ["0"]])

    def test_a_foreign_key_sees_what_a_filter_leaves(self):
        self.prepare("""CREATE DATABASE e; CREATE TABLE e.p (id INT PRIMARY KEY);
            CREATE TABLE c (id INT PRIMARY KEY, p INT, FOREIGN KEY (p) REFERENCES e.p (id));""",
                     "INSERT INTO e.p VALUES (1); INSERT INTO c VALUES (1, 1)")
        log = self.server.record("DELETE FROM c; DELETE FROM e.p; INSERT e.p VALUES (2); INSERT c VALUES (2, 2)")
        for option in "--table=p", "--table=c", "--database=d", "--database=e":
            with self.assertRaisesRegex(Failure, "a foreign key constraint fails"):
                self.replayed("--compact", option, log)

    def test_a_missing_row_stops_the_whole_window(self):
        self.prepare("CREATE TABLE t (id INT PRIMARY KEY, v INT);", "INSERT INTO t VALUES (1, 0), (2, 0)")
        log = self.server.record("UPDATE t SET v = 1; DELETE FROM t WHERE id = 2; INSERT INTO t VALUES (2, 2), (3, 3)")
        after = self.server.snapshot()
        self.server.execute("DELETE FROM t; INSERT INTO t VALUES (1, 0)")
        with self.assertRaisesRegex(Failure, r"at or after position \d+: no such row in d.t"):
            self.server.replay(self.convert("--compact", log))
        self.assertEqual(self.server.rows("SELECT * FROM d.t"), [["1", "0"]])
        self.server.replay(self.convert("--compact", "--allow=missing-rows", log))
        self.assertEqual(self.server.snapshot(), after)


if __name__ == "__main__":
    servers.main()
