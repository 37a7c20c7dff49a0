"""Scripts of readable SQL replay on the other kind of server: MySQL's on MariaDB, and MariaDB's on MySQL."""
import json
import sys

import servers
from servers import harness

sys.path.insert(0, str(servers.HERE.parent / "bench"))
import corpus  # noqa: E402


def comparable(server):
    """The server's rows. MariaDB keeps a JSON document as it was spelt, and MySQL does not."""
    rows = [row for row in server.snapshot() if row[0].startswith("shop.")]
    return [row[:-1] + [json.loads(bytes.fromhex(row[-1]))] if row[0] == "shop.items" else row for row in rows]


class AcrossServers(servers.ServerTest):
    flavors = servers.MYSQLS

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.mariadb = servers.Server("mariadb")
        cls.addClassCleanup(cls.mariadb.stop)

    def check(self, name, source, target):
        shape = corpus.SHAPES[name]
        for server in (source, target):
            corpus.create_tables(server, shape)
        schema = self.write("schema.sql", source.dump("--no-data", "--skip-dump-date"))
        log = source.record(corpus.statements(shape, scale=0.2))
        script = harness.convert("--format=sql", "--rows=sql", "--schema", schema, log)
        target.replay(script)
        expected = comparable(source)
        self.assertGreater(len(expected), 100)
        self.assertEqual(comparable(target), expected)

    def test_small_transactions_to_mariadb(self):
        self.check("oltp", self.server, self.mariadb)

    def test_small_transactions_from_mariadb(self):
        self.check("oltp", self.mariadb, self.server)

    def test_every_common_type_to_mariadb(self):
        self.check("bulk", self.server, self.mariadb)

    def test_every_common_type_from_mariadb(self):
        self.check("bulk", self.mariadb, self.server)


if __name__ == "__main__":
    servers.main()
