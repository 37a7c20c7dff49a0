#!/usr/bin/env python3
"""Runs the commands of docs/recipes.md, as they stand there, on real servers with their default settings."""
import json
import os
import re
import shlex
import socket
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
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            cls.port = probe.getsockname()[1]
        return [f"--port={cls.port}", *(["--gtid-strict-mode=1"] if cls.flavor in servers.MARIADBS else [])]

    def setUp(self):
        super().setUp()
        self.server.execute(f"SET GLOBAL binlog_format={'MIXED' if self.server.mariadb else 'ROW'};" + SHOP)
        self.server.rotate()
        while len(logs := self.server.rows("SHOW BINARY LOGS")) > 1:  # MariaDB keeps a log until its checkpoint.
            self.server.rows(f"PURGE BINARY LOGS TO '{logs[-1][0]}'")
        (self.folder / "logs").symlink_to(self.server.folder / "log")
        self.log_in(self.server)

    def log_in(self, server, user="root"):
        """Put the commands that the page names on the PATH."""
        login = ["--no-defaults", f"--socket={server.folder}/sock", f"--user={user}"]
        commands = {name: [servers.tool(self.flavor, name), *login] for name in ("mysql", "mysqldump", "mysqlbinlog")}
        for name, words in dict(commands, binlogconv=[harness.PROGRAM]).items():
            self.write(f"bin/{name}", f'#!/bin/sh\nexec {shlex.join(map(str, words))} "$@"\n').chmod(0o755)

    def log_rows(self):
        self.server.execute("SET GLOBAL binlog_format=ROW")

    def work_and_drop(self):
        """Returns the rows from before the DROP."""
        self.server.execute(WORK)
        expected = self.server.snapshot()
        self.server.execute("DROP TABLE shop.orders")
        return expected

    def shell(self, block, **variables):
        path = f"{self.folder}/bin:{os.environ['PATH']}"
        done = subprocess.run(["bash", "-euc", blocks("Recipes")[0] + block], cwd=self.folder, capture_output=True,
                              text=True, env=harness.environment(PATH=path, **variables), timeout=harness.TIMEOUT)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout

    def test_undo(self):
        find, preview, undo, skip, export = blocks("Undo a bad UPDATE")
        self.log_rows()
        self.server.execute("UPDATE shop.orders SET total = 7 WHERE id = 41")
        self.server.execute("UPDATE shop.orders SET total = 0; FLUSH BINARY LOGS;"
                            "UPDATE shop.orders SET note = 'later' WHERE id = 42;"
                            "UPDATE shop.orders SET total = 1 WHERE id = 43")
        place, _, _, count, *_ = self.shell(find).splitlines()[-1].split()
        self.assertEqual(count, "3")
        self.assertIn("id=42\n    total: 0.00 -> 9.90\n", self.shell(preview, place=place))
        with self.assertRaisesRegex(AssertionError, "1 conflict; nothing was changed"):
            self.shell(undo, place=place)
        self.shell(skip + export, place=place)
        self.assertRegex((self.folder / "skipped.txt").read_text(), "(?s)id=43.*rows restored: 2; rows skipped: 1\n$")
        self.assertRegex((self.folder / "orders.csv").read_text(), "update-before,.*,43,42.00,")
        self.assertEqual(self.server.rows("SELECT * FROM shop.orders"),
                         [["41", "7.00", "a"], ["42", "9.90", "later"], ["43", "1.00", "c"]])

    def test_undo_on_a_managed_server(self):
        fetch, undo = blocks("Undo on a managed server")
        self.log_rows()
        self.server.execute("CREATE USER admin@localhost; GRANT ALL ON shop.* TO admin@localhost;"
                            "GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO admin@localhost; FLUSH BINARY LOGS")
        expected = self.server.snapshot()
        self.server.record("UPDATE shop.orders SET total = 0")
        self.log_in(self.server, "admin")
        self.shell(undo, place=self.shell(fetch).split()[0])
        servers.compare(self.server.snapshot(), expected)

    def test_recover_with_a_gtid_set(self):
        dump, write, load = blocks("Recover from a dump up to a DROP")
        if not self.server.mariadb:
            steps = [f"SET GLOBAL gtid_mode={mode};" for mode in ("OFF", "OFF_PERMISSIVE", "ON_PERMISSIVE", "ON")]
            self.server.execute("SET GLOBAL enforce_gtid_consistency=ON;" + "".join(steps) + "CREATE TABLE t (a INT)")
            self.addCleanup(self.server.execute, "".join(reversed(steps)))
        self.shell(dump.replace("--loose-set-gtid-purged=OFF", ""))
        expected = self.work_and_drop()
        forced, = blocks("If the server refuses the dump's GTID set")
        said = self.shell(write + "exec 2>&1\n" + load.replace("mysql < dump.sql\n", forced))
        self.assertEqual(["GTID_PURGED" in line for line in said.splitlines()], [] if self.server.mariadb else [True])
        servers.compare(self.server.snapshot(), expected)

    def test_physical_backup(self):
        """The backup is the file in which its tool records the position, and a dump stands in for the data files."""
        dump = self.server.dump()
        log, position = self.server.rows("SHOW BINARY LOGS")[-1][:2]
        self.write("backup/xtrabackup_binlog_info", f"{log}\t{position}\t\n")
        expected = self.work_and_drop()
        self.server.replay(b"SET sql_log_bin=0; DROP DATABASE shop;" + dump)
        self.shell("".join(blocks("Recover from a physical backup")))
        servers.compare(self.server.snapshot(), expected)

    def test_dump_made_on_a_replica(self):
        _, write, load = blocks("Recover from a dump up to a DROP")
        old = self.flavor in ("mysql57", *servers.MARIADBS)
        source, role = ("MASTER", "SLAVE") if old else ("SOURCE", "REPLICA")
        self.server.execute("CREATE USER copier@'127.0.0.1'; GRANT REPLICATION SLAVE ON *.* TO copier@'127.0.0.1'")
        with servers.Server(self.flavor, "--server-id=2") as replica:
            replica.replay(self.server.dump())
            log, position = self.server.rows("SHOW BINARY LOGS")[-1][:2]
            settings = dict(HOST="'127.0.0.1'", PORT=self.port, USER="'copier'", LOG_FILE=f"'{log}'", LOG_POS=position)
            self.server.execute("INSERT INTO shop.zones VALUES (2)")
            end = self.server.rows("SHOW BINARY LOGS")[-1][1]
            replica.execute(f"CHANGE {'MASTER' if old else 'REPLICATION SOURCE'} TO "
                            + ", ".join(f"{source}_{name}={value}" for name, value in settings.items())
                            + f"; START {role}; DO {source}_POS_WAIT('{log}', {end}, 30)")
            self.assertEqual(replica.rows("SELECT * FROM shop.zones"), [["1"], ["2"]])
            self.log_in(replica)
            self.shell(*blocks("Use a dump made on a replica"))
        self.log_in(self.server)
        expected = self.work_and_drop()
        self.shell(write + load)
        servers.compare(self.server.snapshot(), expected)

    def test_encrypted_logs(self):
        stored = harness.TESTDATA / "encrypted" / ("cbc" if self.server.mariadb else "component")
        (self.folder / "logs").unlink()
        self.write("logs/bin.000001", stored.with_suffix(".bin").read_bytes())
        listed = self.shell(*blocks("Read encrypted logs"), keys=str(stored.with_suffix(".keys")))
        self.assertIn("update shop.orders 1", listed)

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
        expected = self.work_and_drop()
        self.shell(write + load[:load.index("mysql < replay.sql")])
        said = self.shell("sed '/^INSERT INTO.*(45,/, $d' replay.sql | mysql; ! mysql < replay.sql 2>&1")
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
        dump, restore = blocks("Restore one table under another database name")
        self.shell(dump)
        self.server.execute(WORK)
        expected = self.server.rows("SELECT * FROM shop.orders")
        self.server.execute("TRUNCATE shop.orders; INSERT INTO shop.orders (id) VALUES (1)")
        live = self.server.snapshot()
        self.shell(restore)
        self.assertEqual(self.server.rows("SELECT * FROM rescue.orders; DROP DATABASE rescue"), expected)
        servers.compare(self.server.snapshot(), live)

    def test_a_dump_that_names_its_database_spares_the_live_one(self):
        dump, restore = blocks("Restore one table under another database name")
        self.shell(dump.replace(" shop >", " --databases shop >"))
        self.server.execute(WORK + "TRUNCATE shop.orders")
        live = self.server.snapshot()
        with self.assertRaisesRegex(AssertionError, "rescue.orders"):
            self.shell(restore)
        servers.compare(self.server.snapshot(), live)

    def test_who_changed_a_row(self):
        self.log_rows()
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
        self.log_rows()
        self.server.execute("USE shop; UPDATE orders SET note = REPEAT('x', 100000) WHERE id = 42;"
                            + "UPDATE orders SET total = total + 1 WHERE id = 42;" * 5
                            + "INSERT INTO zones VALUES " + ",".join(f"({n})" for n in range(2, 3000)))
        summary = self.shell(*blocks("Find why a log grew"))
        self.assertLess(summary.index("shop.orders"), summary.index("shop.zones"))
        self.assertRegex(summary, "(?i)unchanged")


if __name__ == "__main__":
    servers.main()
