#!/usr/bin/env python3
"""Runs the commands of docs/recipes.md, as they stand there, on real servers with GTIDs."""
import json
import os
import re
import shlex
import subprocess

import servers
from servers import harness

PAGE = (harness.SOURCE / "docs" / "recipes.md").read_text()
SHOP = """
CREATE DATABASE shop; USE shop;
CREATE TABLE customers (id INT PRIMARY KEY, name TEXT);
CREATE TABLE orders (id INT PRIMARY KEY, total DECIMAL(8, 2), note MEDIUMTEXT);
CREATE TABLE zones (id INT PRIMARY KEY);
INSERT INTO customers VALUES (1, 'Ann'); INSERT INTO zones VALUES (1);
INSERT INTO orders VALUES (41, 1.5, 'a'), (42, 9.9, 'b'), (43, 42, 'c');
"""
WORK = """
USE shop;
INSERT INTO orders VALUES (44, 4, 'shop.orders'); UPDATE orders SET total = 5 WHERE id = 41;
INSERT INTO customers VALUES (2, 'Bob'); FLUSH BINARY LOGS;
ALTER TABLE shop.orders ADD paid INT AFTER id; INSERT INTO orders VALUES (45, 1, 2, NULL);
"""


def blocks(title):
    """The shell blocks under a heading."""
    section, = [part for part in re.split(r"^#+ ", PAGE, flags=re.M) if part.startswith(title + "\n")]
    return re.findall(r"^```sh\n(.*?)^```", section, flags=re.M | re.S)


class Recipes(servers.ServerTest):
    @classmethod
    def server_options(cls):
        return ["--gtid-strict-mode=1"] if cls.flavor.startswith("mariadb") else \
            ["--gtid-mode=ON", "--enforce-gtid-consistency=ON"]

    def setUp(self):
        super().setUp()
        self.server.execute(SHOP)
        self.server.rotate()
        while len(logs := self.server.rows("SHOW BINARY LOGS")) > 1:  # MariaDB keeps a log until its checkpoint.
            self.server.rows(f"PURGE BINARY LOGS TO '{logs[-1][0]}'")
        (self.folder / "logs").symlink_to(self.server.folder / "log")
        commands = {"binlogconv": [harness.PROGRAM], "mysql": self.server.client(),
                    "mysqldump": [servers.tool(self.flavor, "mysqldump"), *self.server.login]}
        for name, words in commands.items():
            self.write(f"bin/{name}", f'#!/bin/sh\nexec {shlex.join(map(str, words))} "$@"\n').chmod(0o755)

    def shell(self, block, **variables):
        path = f"{self.folder}/bin:{os.environ['PATH']}"
        done = subprocess.run(["bash", "-euc", blocks("Recipes")[0] + block], cwd=self.folder, capture_output=True,
                              text=True, env=harness.environment(PATH=path, **variables), timeout=harness.TIMEOUT)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout

    def test_undo(self):
        find, preview, undo, skip, export = blocks("Undo a bad UPDATE")
        self.server.execute("UPDATE shop.orders SET total = 7 WHERE id = 41")
        self.server.execute("UPDATE shop.orders SET total = 0; UPDATE shop.orders SET note = 'later' WHERE id = 42;"
                            "UPDATE shop.orders SET total = 1 WHERE id = 43")
        accident, _, _, count, *_ = self.shell(find).splitlines()[-1].split()
        self.assertEqual(count, "3")
        self.assertIn("id=42\n    total: 0.00 -> 9.90\n", self.shell(preview, accident=accident))
        with self.assertRaisesRegex(AssertionError, "1 conflict; nothing was changed"):
            self.shell(undo, accident=accident)
        self.shell(skip + export, accident=accident)
        self.assertRegex((self.folder / "skipped.txt").read_text(), "(?s)id=43.*rows restored: 2; rows skipped: 1\n$")
        self.assertRegex((self.folder / "orders.csv").read_text(), "update-before,.*,43,42.00,")
        self.assertEqual(self.server.rows("SELECT * FROM shop.orders"),
                         [["41", "7.00", "a"], ["42", "9.90", "later"], ["43", "1.00", "c"]])

    def test_recover(self):
        dump, write, load = blocks("Recover from a dump up to a DROP")
        self.shell(dump)
        self.server.execute(WORK + "CREATE TABLE d.other (id INT); INSERT INTO d.other VALUES (1)")
        expected = self.server.snapshot()
        self.server.execute("drop table shop.orders; INSERT INTO shop.customers VALUES (3, 'after')")
        self.shell(write + load)
        servers.compare(self.server.snapshot(), expected)

    def test_go_on_after_a_failed_replay(self):
        dump, write, load = blocks("Recover from a dump up to a DROP")
        self.shell(dump)
        self.server.execute(WORK)
        expected = self.server.snapshot()
        self.server.execute("DROP TABLE shop.orders")
        self.shell(write + load[:load.index("mysql < replay.sql")])
        said = self.shell("sed '/^INSERT INTO.*paid/, $d' replay.sql | mysql; ! mysql < replay.sql 2>&1")
        place = re.findall(r"stands elsewhere: convert with --start-position=(\S+)", said)[-1]
        self.shell(f"place={place}\n" + blocks("Go on after a replay has failed")[0])
        servers.compare(self.server.snapshot(), expected)

    def test_recover_past_an_earlier_match(self):
        dump, write, load = blocks("Recover from a dump up to a DROP")
        self.shell(dump)
        self.server.execute("USE shop; CREATE TABLE _orders_old LIKE orders; DROP TABLE _orders_old;" + WORK)
        expected = self.server.snapshot()
        self.server.execute("DROP TABLE shop.orders")
        place = re.search(r"also matches the later (\S+)", self.shell(f"exec 2>&1; {write}"))[1]
        self.shell(re.sub("--stop-before='.*'", f"--stop-position={place}", write) + load)
        servers.compare(self.server.snapshot(), expected)

    def test_restore_one_table(self):
        self.shell(blocks("Recover from a dump up to a DROP")[0])
        self.server.execute(WORK)
        expected = self.server.rows("SELECT * FROM shop.orders")
        self.server.execute("TRUNCATE shop.orders; INSERT INTO shop.orders (id) VALUES (1)")
        live = self.server.snapshot()
        self.shell(*blocks("Restore one table under another database name"))
        self.assertEqual(self.server.rows("SHOW TABLES IN rescue; SELECT * FROM rescue.orders"),
                         [["orders"], *expected])
        self.server.rows("DROP DATABASE rescue")
        servers.compare(self.server.snapshot(), live)

    def test_who_changed_a_row(self):
        thread = self.server.execute("""
            USE shop; UPDATE orders SET total = total + 1; UPDATE orders SET id = 9042 WHERE id = 42;
            DELETE FROM orders; SELECT CONNECTION_ID()""", "-N")
        to_read, as_json = blocks("Find who changed a row")
        self.assertIn("\n    id: 42 -> 9042\n", self.shell(to_read))
        changes = [json.loads(line) for line in self.shell(as_json).splitlines()]
        self.assertEqual([(change["op"], change["before"]["id"]) for change in changes if change["before"]],
                         [("update", 42), ("update", 42), ("delete", 9042)])
        if not self.server.mariadb:
            self.assertEqual(changes[-1]["thread_id"], int(thread))

    def test_why_a_log_grew(self):
        self.server.execute("USE shop; UPDATE orders SET note = REPEAT('x', 100000) WHERE id = 42;"
                            + "UPDATE orders SET total = total + 1 WHERE id = 42;" * 5
                            + "INSERT INTO zones VALUES " + ",".join(f"({n})" for n in range(2, 3000)))
        summary = self.shell(*blocks("Find why a log grew"))
        self.assertLess(summary.index("shop.orders"), summary.index("shop.zones"))
        self.assertRegex(summary, "(?i)unchanged")


if __name__ == "__main__":
    servers.main()
