#!/usr/bin/env python3
"""Random transactions and ranges, named in every way, against the rows that a server has for them.

The server also gives every place, GTID and time. RANGE_SEEDS=1-50 makes a longer run.
"""
import os
import random
import re
from collections import namedtuple

import servers
from servers import harness

COUNT = 14
START = 1700000000
# `time` and `executed` are from just before it.
Transaction = namedtuple("Transaction", "place gtid time executed")


class Ranges(servers.ServerTest):
    @classmethod
    def server_options(cls):
        return [] if cls.flavor.startswith("mariadb") else ["--gtid-mode=ON", "--enforce-gtid-consistency=ON"]

    def origins(self, chance):
        """Statements that make MariaDB's numbers go backwards, as on a replica that has writes of its own."""
        latest = {server: 1000 * self.rounds for server in (2, 3)}
        while True:
            server = chance.choice((2, 3))
            latest[server] += 1
            yield f"SET gtid_domain_id = {chance.randrange(2)}, server_id = {server}, gtid_seq_no = {latest[server]};"

    def record(self, chance):
        """Transaction n writes the rows whose `n` is n. Returns the logs and the transactions."""
        server, origins = self.server, self.origins(chance)
        server.execute("DROP TABLE IF EXISTS t, whole; CREATE TABLE t (id INT PRIMARY KEY, n INT, note TEXT)")
        self.schema = self.write("schema.sql", server.dump("--no-data", "--skip-dump-date"))
        before = server.rotate().name
        script = []
        for n in range(COUNT):
            if self.flavor in ("mysql57", *servers.MARIADBS):  # They have no commit timestamps.
                script.append(f"SET timestamp = {START + 2 * n + chance.randrange(2)};")
            script.append(next(origins) if server.mariadb else "")
            executed = "@@gtid_binlog_pos" if server.mariadb else "@@global.gtid_executed"
            script.append(f"SELECT UTC_TIMESTAMP(6), {executed}; BEGIN;")
            script += [f"INSERT INTO t VALUES ({10 * n + k}, {n}, '{'x' * chance.randrange(40)}');"
                       for k in range(chance.randint(1, 3))]
            script.append("COMMIT;")
            if n == COUNT // 2 or (n < COUNT - 1 and chance.random() < 0.2):
                script.append("SET timestamp = DEFAULT, server_id = DEFAULT;" * server.mariadb
                              + "SET timestamp = DEFAULT; FLUSH NO_WRITE_TO_BINLOG BINARY LOGS;")
        facts = [line.split("\t") for line in server.execute("".join(script), "-N").decode().splitlines()]
        last = server.rotate().name
        server.execute("CREATE TABLE whole LIKE t; INSERT INTO whole SELECT * FROM t")
        names = [name for name, *_ in server.rows("SHOW BINARY LOGS") if before < name <= last]
        starts = [(f"{name}:{position}", re.search(r"[\w:-]+(?='?$)", info)[0]) for name in names
                  for _, position, kind, _, _, info in server.rows(f"SHOW BINLOG EVENTS IN '{name}'") if kind == "Gtid"]
        self.assertEqual(len(starts), COUNT)
        logs = [self.write(f"logs{self.rounds}/{name}", (server.folder / "log" / name).read_bytes()) for name in names]
        return logs, [Transaction(*start, *fact) for start, fact in zip(starts, facts)]

    def cases(self, chance, known):
        """Pairs of options and the transactions that they select."""
        for option in ("--transaction", "--exclude-transaction"):
            for field in ("place", "gtid"):
                chosen = set(chance.sample(range(COUNT), chance.randint(1, 4)))
                yield ([f"{option}={getattr(known[n], field)}" for n in chosen],
                       chosen if option == "--transaction" else set(range(COUNT)) - chosen)
        starts = {"--start-position": "place", "--start-datetime": "time", "--start-after": "executed"}
        for start in starts:
            for stop, field in (("--stop-position", "place"), ("--stop-datetime", "time")):
                first, end = sorted(chance.sample(range(COUNT), 2))
                yield [start, getattr(known[first], starts[start]), stop, getattr(known[end], field)], range(first, end)
        first, end = sorted(chance.sample(range(COUNT), 2))
        yield ["--exclude-gtids", known[first].executed, "--include-gtids", known[end].executed], range(first, end)

    def check(self, script, selected, undo):
        """The script leaves the rows that the source had for the selected transactions, or for the others."""
        members = ",".join(map(str, selected))
        reset = "DELETE FROM d.t;" + "INSERT INTO d.t SELECT * FROM d.whole;" * undo
        compare = (f"SELECT * FROM d.t ORDER BY id; SELECT 'versus';"
                   f"SELECT * FROM d.whole WHERE n {'NOT' * undo} IN ({members}) ORDER BY id;")
        said = self.server.replay(reset.encode() + b"\n" + script + b"SELECT 'versus';" + compare.encode(), "-N")
        _, found, expected = said.split(b"versus\n")
        self.assertEqual(found, expected)

    def test_every_way_of_naming(self):
        low, high = map(int, os.environ.get("RANGE_SEEDS", "1-1").split("-"))
        for self.rounds, seed in enumerate(range(low, high + 1), 1):
            chance = random.Random(seed)
            logs, known = self.record(chance)
            forms = [(logs, b""), ([logs[0].parent], b""), ([], b"".join(log.read_bytes() for log in logs)),
                     ([], self.server.mysqlbinlog(*["--skip-gtid-strict-mode"] * self.server.mariadb, *logs))]
            for options, selected in self.cases(chance, known):
                form = chance.randrange(len(forms))
                inputs, stdin = forms[form]
                undo = chance.random() < 0.4
                with self.subTest(seed=seed, options=options, form=form, undo=undo):
                    script = harness.convert("--format=sql", "--schema", self.schema, *["--undo"] * undo, *options,
                                             *inputs, stdin=stdin)
                    self.check(script, selected, undo)
            first = chance.choice([n for n in range(COUNT) if known[n].place.startswith(logs[0].name)])
            end = chance.choice([n for n in range(COUNT) if known[n].place.startswith(logs[-1].name)])
            bare = ["--start-position", known[first].place.split(":")[1],
                    "--stop-position", known[end].place.split(":")[1]]
            self.check(harness.convert("--format=sql", "--schema", self.schema, *bare, *logs), range(first, end), False)


if __name__ == "__main__":
    servers.main()
