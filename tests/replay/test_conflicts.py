#!/usr/bin/env python3
"""--conflicts on real servers, by an account that has only the rights to change the tables."""
import os
import random
import re

import servers
from servers import harness

STOCK = """CREATE TABLE s (id INT PRIMARY KEY, code VARCHAR(9) UNIQUE, a INT, b INT);
    INSERT INTO s VALUES """ + ",".join(f"({n}, 'c{n}', {n}, {n})" for n in range(1, 9)) + ";"
FAMILY = """CREATE TABLE p (id INT PRIMARY KEY);
    CREATE TABLE c (id INT PRIMARY KEY, p INT, FOREIGN KEY (p) REFERENCES p (id) {});"""
CHANGED, EXISTS = "row changed or missing in d.", "row exists again in d."
REFUSED = "a unique or foreign key refuses the row in d."


class Conflicts(servers.ServerTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.server.execute("CREATE USER app@localhost; GRANT SELECT, INSERT, UPDATE, DELETE ON d.* TO app@localhost")

    def accident(self, setup, sql, since):
        self.server.execute(setup)
        self.schema = self.write("schema.sql", self.server.dump("--no-data", "--skip-dump-date"))
        self.log = self.server.record(sql)
        self.server.execute(since)

    def run_undo(self, *options, client=("--user=app",), edit=lambda script: script):
        script = edit(harness.convert("--format=sql", "--undo", "--schema", self.schema, *options, self.log))
        done = servers.attempt(*self.server.client("-N", *client), stdin=script)
        return done, done.stdout.decode().splitlines()

    def table(self, name="s"):
        return [" ".join(row) for row in self.server.rows(f"SELECT * FROM d.{name} ORDER BY 1")]

    def assert_stops_with(self, conflicts, *options, **how):
        rows = self.server.snapshot()
        done, lines = self.run_undo(*options, **how)
        self.assertEqual(sorted(lines), sorted(conflicts))
        self.assertRegex(done.stderr.decode(), r"binlogconv: \d+ conflicts?; nothing was changed")
        self.assertEqual(done.returncode, 1)
        servers.compare(self.server.snapshot(), rows)

    def assert_skips(self, conflicts, restored, **how):
        done, lines = self.run_undo("--conflicts=skip", **how)
        servers.output(done)
        self.assertEqual(sorted(lines[:-1]), sorted(conflicts))
        self.assertEqual(lines[-1], f"rows restored: {restored}; rows skipped: {len(conflicts)}")

    def test_each_kind_of_conflict(self):
        self.accident(STOCK, "UPDATE s SET a = 0 WHERE id < 4; UPDATE s SET code = 'x' WHERE id = 4;"
                      "DELETE FROM s WHERE id > 4; INSERT INTO s (id) VALUES (20), (21)",
                      "UPDATE s SET a = 9 WHERE id IN (1, 20); DELETE FROM s WHERE id = 2;"
                      "INSERT INTO s (id, code) VALUES (30, 'c4'), (5, 'new'), (31, 'c6')")
        both = [CHANGED + "s: id=1", CHANGED + "s: id=2", CHANGED + "s: id=20", REFUSED + "s: id=4"]
        self.assert_stops_with(both + [EXISTS + "s: id=5", REFUSED + "s: id=6"])
        either = " (or a unique or foreign key refuses it)"
        self.assert_skips(both + [EXISTS + "s: id=5" + either, EXISTS + "s: id=6" + either], 4)
        self.assertEqual(self.table(), [
            "1 c1 9 1", "3 c3 3 3", "4 x 4 4", "5 new NULL NULL", "7 c7 7 7", "8 c8 8 8", "20 NULL 9 NULL",
            "30 c4 NULL NULL", "31 c6 NULL NULL"])

    def test_a_row_is_skipped_wholly_through_changes_of_its_key(self):
        self.accident(STOCK + "DELETE FROM s WHERE id > 3",
                      "UPDATE s SET a = 0; UPDATE s SET id = id + 1 ORDER BY id DESC; UPDATE s SET id = id + 10;"
                      "UPDATE s SET b = 0; INSERT INTO s (id) VALUES (2)", "UPDATE s SET a = 9 WHERE id = 13")
        self.assert_skips([CHANGED + "s: id=2"], 3)
        self.assertEqual(self.table(), ["1 c1 1 1", "3 c3 3 3", "13 c2 9 0"])

    def test_a_skipped_row_that_blocks_another_only_after_the_trial(self):
        swap = ("UPDATE s SET a = 0 WHERE id = 2; UPDATE s SET code = 'x' WHERE id = 1;"
                "UPDATE s SET code = 'c1' WHERE id = 2;")
        conflicts = [CHANGED + "s: id=2", REFUSED + "s: id=1"]
        self.accident(STOCK, swap + "UPDATE s SET a = 0 WHERE id = 3", "UPDATE s SET a = 9 WHERE id = 2")
        self.assert_skips(conflicts, 1)
        self.assertEqual(self.table()[:3], ["1 x 1 1", "2 c1 9 2", "3 c3 3 3"])
        self.server.clear()  # Now that row has had a newer change taken back by then.
        self.accident(STOCK, swap + "UPDATE s SET b = 0 WHERE id = 1", "UPDATE s SET a = 9 WHERE id = 2")
        self.assert_stops_with(conflicts, "--conflicts=skip")

    def test_a_key_that_the_definition_lacks_is_skipped_too(self):
        self.accident(STOCK, "UPDATE s SET a = a + 10",
                      "ALTER TABLE s ADD UNIQUE (a); INSERT INTO s (id, a) VALUES (9, 2)")
        self.assert_skips([REFUSED + "s: id=2"], 7)

    def test_a_skipped_child_keeps_its_parent(self):
        for action, reason in ("", REFUSED), ("ON DELETE CASCADE", "child rows still refer to d."):
            self.server.clear()
            self.accident(FAMILY.format(action), "INSERT INTO p VALUES (1), (2); INSERT INTO c VALUES (1, 1), (2, 2)",
                          "INSERT INTO c VALUES (3, 2)")
            self.assert_stops_with([reason + "p: id=2"])
            self.assert_skips([reason + "p: id=2"], 3)
            self.assertEqual((self.table("p"), self.table("c")), (["2"], ["3 2"]))

    def test_thousands_of_conflicts(self):
        self.accident("CREATE TABLE t (id INT PRIMARY KEY, v TINYINT); INSERT INTO t VALUES "
                      + ",".join(f"({n}, 1)" for n in range(2200)), "UPDATE t SET v = 2",
                      "UPDATE t SET v = 3 WHERE id > 0")
        self.assert_stops_with([f"{CHANGED}t: id={n}" for n in range(1, 2200)])

    def test_rows_that_cannot_be_skipped_are_all_listed_first(self):
        trigger = "CREATE TRIGGER watch BEFORE UPDATE ON s FOR EACH ROW SET @fired = 1"
        for setup in trigger, "ALTER TABLE s ENGINE MyISAM":
            self.server.clear()
            self.accident(STOCK + setup, "UPDATE s SET a = 0; UPDATE s SET a = 1; DELETE FROM s WHERE id = 8",
                          "UPDATE s SET a = 9 WHERE id IN (1, 5)")
            for choice in "stop", "skip":
                self.assert_stops_with([CHANGED + "s: id=1", CHANGED + "s: id=5"], f"--conflicts={choice}", client=())
            self.server.execute("UPDATE s SET a = 1")
            self.assert_skips([], 8, client=())
            self.assertEqual(self.table(), [f"{n} c{n} {n} {n}" for n in range(1, 9)])

    def test_a_failed_statement_is_no_conflict_to_skip(self):
        self.accident(STOCK, "UPDATE s SET a = 0", "DO 0")
        rows = self.table()
        done, lines = self.run_undo("--conflicts=skip", client=["--force"],
                                    edit=lambda script: script.replace(b"`a`=3 ", b"`gone`=3 "))
        self.assertRegex(done.stderr.decode(), "a statement failed; nothing was changed'\n$")
        self.assertEqual((lines, self.table()), ([], rows))

    def test_a_client_that_counts_found_rows(self):
        """The mysql client cannot ask for that, so the script is told what the server would answer."""
        self.accident(STOCK, "UPDATE s SET code = 'x' WHERE id = 1; UPDATE s SET code = 'y' WHERE id = 2",
                      "UPDATE s SET code = 'c1' WHERE id = 3")
        self.assert_stops_with([REFUSED + "s: id=1"], edit=lambda script: re.sub(
            rb"(?m)^UPDATE .*\n.*", lambda pair: pair[0].replace(b"ROW_COUNT()", b"1"), script))

    def test_random_rows_are_restored_or_left_alone(self):
        for seed in range(int(os.environ.get("ROUNDS", 3))):
            chance = random.Random(seed)
            self.server.clear()
            # `n` never changes, and so names a row whatever becomes of its key.
            setup = "CREATE TABLE t (n INT, id INT PRIMARY KEY, a INT, b JSON, c INT); INSERT INTO t VALUES "
            setup += ",".join(f"({n}, {n}, 0, '0', 0)" for n in range(12))
            steps = [chance.choice([
                f"UPDATE t SET a = {step} WHERE n % 3 = {chance.randrange(3)}",
                f"UPDATE t SET b = '{step}' WHERE n % 4 = {chance.randrange(4)}",
                f"UPDATE t SET id = {step}00 + n WHERE n % 5 = {chance.randrange(5)}",
                f"DELETE FROM t WHERE n = {chance.randrange(12)}",
                f"INSERT INTO t VALUES ({step + 20}, {step + 20}, 0, '0', 0)"]) for step in range(1, 16)]
            self.accident(setup, ";".join(steps), "".join(
                f"UPDATE t SET {change} WHERE n = {chance.randrange(30)};" for change in ["a = -1", "b = '-1'"] * 4))
            current = {row.split()[0]: row for row in self.table("t")}
            original = {str(n): f"{n} {n} 0 0 0" for n in range(12)}
            done, lines = self.run_undo("--conflicts=skip")
            servers.output(done)
            found = {row.split()[0]: row for row in self.table("t")}
            left = 0
            for n in {*current, *original, *found}:
                # A later change survives in a column that the accident did not touch.
                restored = n in original and found.get(n, "").replace("-1", "0") == original[n] or (
                    n not in original and n not in found)
                self.assertTrue(restored or found.get(n) == current.get(n), (seed, n))
                left += not restored
                self.assertTrue(restored or "-1" in current[n], (seed, n))
            self.assertLessEqual(left, len(lines) - 1, seed)


if __name__ == "__main__":
    servers.main()
