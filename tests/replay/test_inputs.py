#!/usr/bin/env python3
"""Inputs that need a server to judge them: encrypted logs, and MariaDB 11's logs without definitions."""
import servers
from harness import TESTDATA, convert

KEYS = TESTDATA / "encrypted" / "cbc.keys"


class EncryptedLogs(servers.ServerTest):
    """MariaDB encrypts each event apart, so events of every size around a block or a buffer are cases."""

    flavors = servers.MARIADBS
    mode = "cbc"

    @classmethod
    def server_options(cls):
        return servers.key_management(KEYS, cls.mode)

    def test_events_of_any_size(self):
        sizes = [*range(33), *range(65400, 65600, 13), 1000000]
        log = self.server.record("CREATE TABLE t (id INT PRIMARY KEY, v LONGBLOB);" + "".join(
            f"INSERT INTO t VALUES ({size}, LEFT(REPEAT(UNHEX(SHA1({size})), 50000), {size}));" for size in sizes))
        expected = self.server.snapshot()
        script = convert("--format=sql", f"--keyring={KEYS}", log)
        self.assertEqual(convert(f"--keyring={KEYS}", stdin=log.read_bytes()), convert(f"--keyring={KEYS}", log))
        self.server.clear()
        self.server.replay(script)
        servers.compare(self.server.snapshot(), expected)


class CounterMode(EncryptedLogs):
    mode = "ctr"


class WithoutDefinitions(servers.ServerTest):
    flavors = ["mariadb11"]

    def test_a_stored_column_that_depends_on_the_zone_stops_the_script(self):
        self.server.execute("CREATE TABLE plain (seen TIMESTAMP, n INT, twice INT AS (n * 2) STORED);"
                            "CREATE TABLE dated (seen TIMESTAMP, day DATE AS (DATE(seen)) STORED)")
        schema = self.write("schema.sql", self.server.dump("--no-data"))
        log = self.server.record("SET time_zone = '+09:00'; INSERT INTO plain (n) VALUES (1);"
                                 "INSERT INTO dated (seen) VALUES ('2024-01-02 03:00:00')")
        expected = self.server.snapshot()
        self.server.execute("TRUNCATE plain; TRUNCATE dated")
        with self.assertRaisesRegex(servers.Failure, "d.dated has a stored column.*--schema"):
            self.server.replay(convert("--format=sql", log))
        self.server.execute("TRUNCATE plain")
        self.server.replay(b"SET @writer_zone = '+09:00';\n" + convert("--format=sql", "--schema", schema, log))
        servers.compare(self.server.snapshot(), expected)


if __name__ == "__main__":
    servers.main()
