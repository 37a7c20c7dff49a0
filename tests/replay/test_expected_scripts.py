"""The scripts in testdata/scripts/ give the rows that their logs' server had. `make check` relies on that."""
import json

import servers
import test_proven_scripts as stored
from servers import harness


def truth(server):
    """Every table's rows as the server prints them, but bytes in hex and BIT as a number."""
    spelling = {"binary": "HEX({})", "varbinary": "HEX({})", "bit": "{}+0"}
    tables = {}
    for database, table, column, kind in server.columns():
        tables.setdefault(f"{database}.{table}", []).append(
            f"'{column}', CAST({spelling.get(kind, '{}').format(column)} AS CHAR)")
    return {name: [json.loads(row) for row, in server.rows(
        f"SET time_zone = '+00:00'; SELECT JSON_OBJECT({', '.join(pairs)}) FROM {name}")]
        for name, pairs in tables.items()}


def prove(server, scripts):
    """Raise Failure unless each of `scripts`, by name, does its job on the server."""
    def replay_afresh(script):
        server.clear()
        if b"CREATE DATABASE d" in script:
            server.rows("DROP DATABASE d")
        server.replay(script)

    folder = harness.TESTDATA / server.flavor
    replay_afresh(server.mysqlbinlog(*[] if server.mariadb else ["--skip-gtids"], folder / "series" / "bin.000001"))
    after_first_log = server.snapshot()
    for name in "statements", "rows":
        replay_afresh(scripts[name])
        if (found := truth(server)) != json.loads((folder / "truth.json").read_bytes()):
            raise servers.Failure(f"WRONG DATA from the script of {name}: {found}")
    server.replay(scripts["undo"])
    servers.compare(server.snapshot(), after_first_log)


class ExpectedScripts(servers.ServerTest):
    flavors = stored.FLAVORS

    def test_each(self):
        prove(self.server, {name: stored.path(self.flavor, name).read_bytes() for name in stored.ARGUMENTS})


if __name__ == "__main__":
    servers.main()
