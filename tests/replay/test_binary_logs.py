#!/usr/bin/env python3
"""The forms that a server gives its logs: compressed, unchecked, encrypted, fetched, and relayed."""
import socket
import time

import servers
from servers import harness

WORKLOAD = """
CREATE TABLE t (id INT PRIMARY KEY, note LONGTEXT);
CREATE TABLE digits (n INT);
INSERT INTO digits VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9);
BEGIN;
INSERT INTO t SELECT a.n * 100 + b.n * 10 + c.n, REPEAT(CONCAT(a.n, b.n, c.n), 100) FROM digits a, digits b, digits c;
INSERT INTO t VALUES (1000, REPEAT('larger than a piece of a payload ', 20000));
UPDATE t SET note = CONCAT(note, '!') WHERE id % 7 = 0;
DELETE FROM t WHERE id % 5 = 1;
COMMIT;
SET binlog_format = STATEMENT;
UPDATE t SET note = 'a statement that is long enough to be compressed' WHERE id = 2;
XA START 'Branch', 'é', 7; INSERT INTO t VALUES (1001, 'prepared'); XA END 'Branch', 'é', 7;
XA PREPARE 'Branch', 'é', 7; XA COMMIT 'Branch', 'é', 7;
"""


class Replays(servers.ServerTest):
    def assert_replays(self, *logs, **options):
        expected = self.server.snapshot()
        script = harness.convert("--format=sql", f"--local-load={self.folder}", *logs, **options)
        self.server.clear()
        self.server.replay(script)
        servers.compare(self.server.snapshot(), expected)
        return script

    def assert_text_agrees(self, log):
        self.assertEqual(harness.convert(stdin=self.server.mysqlbinlog(log)), harness.convert(log))

    def set_global(self, name, value):
        self.addCleanup(self.server.execute, f"SET GLOBAL {name} = DEFAULT")
        self.server.execute(f"SET GLOBAL {name} = {value}")


class Forms(Replays):
    def test_without_checksums(self):
        self.set_global("binlog_checksum", "NONE")
        log = self.server.record(WORKLOAD)
        self.assert_text_agrees(log)
        self.assert_replays(log)

    def test_compressed(self):
        if self.flavor == "mysql57":
            self.skipTest("it does not compress")
        if self.server.mariadb:
            self.set_global("log_bin_compress_min_len", 10)
        self.set_global("log_bin_compress" if self.server.mariadb else "binlog_transaction_compression", "ON")
        log = self.server.record(WORKLOAD)
        self.assertLess(log.stat().st_size, 200000)
        self.assert_text_agrees(log)
        self.assert_replays(log)

    def test_joined_with_cat(self):
        first = self.server.record("CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1)")
        self.server.execute("INSERT INTO t VALUES (2)")
        second = self.server.rotate()
        self.assertEqual(harness.body(self.assert_replays(stdin=first.read_bytes() + second.read_bytes())),
                         harness.body(harness.convert("--format=sql", first, second)))

    def test_fetched_from_the_middle(self):
        self.server.execute("CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1)")
        name, position = self.server.rows("SHOW BINARY LOGS")[-1][:2]
        self.server.execute("INSERT INTO t VALUES (2)")
        log = self.server.rotate()
        self.server.mysqlbinlog(*self.server.login[1:3], "--read-from-remote-server", "--raw",
                                f"--start-position={position}", f"--result-file={self.folder}/", name)
        fetched, = harness.json_lines(self.folder / name)
        original, = harness.json_lines(f"--start-position={position}", log)
        self.assertEqual((fetched["pos"], list(fetched["after"].values())), (original["pos"], [2]))

    def test_user_variables(self):
        self.assert_replays(self.server.record("""
            SET binlog_format = STATEMENT;
            CREATE TABLE t (a BLOB, b BLOB, c BLOB, d BLOB, e BLOB, f BLOB, g BLOB, h BLOB, i BLOB);
            SET @a = NULL, @b = -9223372036854775808, @c = 18446744073709551615, @d = -0.000120, @e = 5e-324,
                @`f``g` = _latin1 X'E900' COLLATE latin1_bin, @g = '', @h = X'FF', @i = CONVERT('é' USING utf16);
            INSERT INTO t VALUES (@a, @b, @c, @d, @e, @`f``g`, @g, @h, @i);
            INSERT INTO t (a, b, c) VALUES (COLLATION(@`f``g`), CHARSET(@h), CHARSET(@i))"""))

    def test_alter_database_without_a_name(self):
        self.assert_replays(self.server.record("""
            CREATE DATABASE other CHARACTER SET utf8mb4; CREATE TABLE here (id INT);
            USE other; ALTER DATABASE CHARACTER SET latin2;
            SET binlog_format = STATEMENT; CREATE TABLE t (a TEXT); INSERT INTO t VALUES ('ő')"""))

    def test_load_data_in_many_blocks_and_one_that_fails(self):
        good = self.write("good.csv", "".join(f"{number}\t{'x' * 50}\n" for number in range(9000)))
        bad = self.write("bad.csv", "1\tagain\n")
        self.server.rotate()
        self.server.execute(f"""
            SET binlog_format = STATEMENT; CREATE TABLE t (id INT PRIMARY KEY, note TEXT) ENGINE=MyISAM;
            LOAD DATA LOCAL INFILE '{good}' INTO TABLE t""")
        with self.assertRaisesRegex(servers.Failure, "Duplicate entry"):
            self.server.execute(f"SET binlog_format = STATEMENT; LOAD DATA INFILE '{bad}' INTO TABLE t")
        self.server.execute(f"SET binlog_format = STATEMENT; LOAD DATA LOCAL INFILE '{bad}' REPLACE INTO TABLE t")
        self.assert_replays(self.server.rotate())

    def test_two_phase_alter(self):
        if not self.server.mariadb:
            self.skipTest("only MariaDB has it")
        self.server.rotate()
        self.server.execute("""
            SET binlog_alter_two_phase = ON; CREATE TABLE t (a INT); INSERT INTO t VALUES (1), (1);
            ALTER TABLE t ADD b INT DEFAULT 5 FIRST""")
        with self.assertRaisesRegex(servers.Failure, "Duplicate entry"):
            self.server.execute("SET binlog_alter_two_phase = ON; ALTER TABLE t ADD c INT, ADD UNIQUE (a)")
        self.server.execute("INSERT INTO t VALUES (2, 3)")
        log = self.server.rotate()
        self.assert_text_agrees(log)
        self.assertEqual(self.assert_replays(log).count(b"ALTER TABLE"), 1)

    def test_multi_valued_index(self):
        if self.flavor in ("mysql57", *servers.MARIADBS):
            self.skipTest("it has none")
        self.set_global("binlog_row_metadata", "FULL")
        self.server.execute("""CREATE TABLE t (id INT UNSIGNED PRIMARY KEY, j JSON, s CHAR(3) CHARSET latin1,
            KEY ((CAST(j->'$.s' AS CHAR(9) ARRAY))), KEY ((CAST(j->'$.n' AS DECIMAL(5, 2) ARRAY))))""")
        log = self.server.record("""INSERT INTO t VALUES (4000000000, '{"s": ["x"], "n": [1]}', 'é')""")
        self.assertEqual(harness.json_lines(log)[0]["after"],
                         {"id": 4000000000, "j": {"s": ["x"], "n": [1]}, "s": "é"})


class Tagged(servers.ServerTest):
    flavors = ["mysql84", "mysql9"]

    @classmethod
    def server_options(cls):
        return ["--gtid-mode=ON", "--enforce-gtid-consistency=ON"]

    def test_numbers_of_every_size(self):
        self.server.execute("CREATE TABLE t (id INT)")
        gtids = [f"00ff7f80-0102-0304-fefd-a0b0c0d0e0f0:{'t' * (1 + bits // 2)}:{(1 << bits) - 2}"
                 for bits in (2, 6, 7, 14, 21, 28, 35, 42, 49, 56, 63)]
        first = self.server.record("".join(f"SET gtid_next = '{gtid}'; INSERT INTO t VALUES (1);" for gtid in gtids))
        second = self.server.rotate()  # It lists them as its previous GTIDs, which the run checks.
        self.assertEqual([line["gtid"] for line in harness.json_lines(first, second)], gtids)


class Encrypted(servers.ServerTest):
    flavors = servers.MARIADBS

    @classmethod
    def setUpClass(cls):
        pass

    def setUp(self):
        harness.TestCase.setUp(self)

    def test_is_refused_with_the_remedy(self):
        keys = self.write("keys", "1;" + "ab" * 32 + "\n")
        with servers.Server(self.flavor, "--plugin-load-add=file_key_management", "--encrypt-binlog",
                            f"--file-key-management-filename={keys}") as server:
            log = server.record("CREATE TABLE t (id INT); INSERT INTO t VALUES (1)")
            self.assertEqual(self.assert_stops("encrypted.*--keyring", log).stdout, b"")
            server.mysqlbinlog(*server.login[1:3], "--read-from-remote-server", "--raw",
                               f"--result-file={self.folder}/", log.name)
        self.assertEqual(harness.json_lines(self.folder / log.name)[-1]["after"], {"id": 1})


class Relayed(Replays):
    @classmethod
    def server_options(cls):
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            cls.port = probe.getsockname()[1]
        return [f"--port={cls.port}"]

    def follow(self, replica, first):
        """Have the replica fetch, and not apply, all that the server has logged from `first` on."""
        old = self.flavor in ("mysql57", *servers.MARIADBS)
        source, role = ("MASTER", "SLAVE") if old else ("SOURCE", "REPLICA")
        settings = dict(HOST="'127.0.0.1'", PORT=self.port, USER="'copier'", LOG_FILE=f"'{first.name}'", LOG_POS=4)
        replica.execute(f"CHANGE {'MASTER' if old else 'REPLICATION SOURCE'} TO "
                        + ", ".join(f"{source}_{name}={value}" for name, value in settings.items())
                        + f"; START {role} IO_THREAD")
        end = self.server.rows("SHOW BINARY LOGS")[-1][:2]
        deadline = time.monotonic() + harness.TIMEOUT
        while replica.rows(f"SHOW {role} STATUS")[0][5:7] != end:
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.1)
        replica.execute(f"STOP {role}")

    def test_transactions_span_relay_logs(self):
        self.server.execute("CREATE USER copier; GRANT REPLICATION SLAVE ON *.* TO copier")
        first = self.server.record(WORKLOAD)
        self.server.execute("INSERT INTO t VALUES (1002, 'in the next log')")
        with servers.Server(self.flavor, "--server-id=99", "--max-relay-log-size=65536",
                            f"--relay-log={self.folder}/relay") as replica:
            self.follow(replica, first)
        logs = sorted(self.folder.glob("relay.0*"))
        self.assertGreater(len(logs), 2)
        script = self.assert_replays(*logs)
        self.assertEqual(harness.body(harness.convert("--format=sql", self.folder / "relay.index")),
                         harness.body(script))
        self.assert_stops(r"relay\.\d+ is missing", *logs[:2], *logs[3:])


if __name__ == "__main__":
    servers.main()
