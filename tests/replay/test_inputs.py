#!/usr/bin/env python3
"""Encrypted logs, as the server that wrote them reads them."""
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


if __name__ == "__main__":
    servers.main()
