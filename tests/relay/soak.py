"""A soak: the relay and both of its ends are killed at random, under a load with DDL.

SOAK_SEED chooses the faults and the load. SOAK_ROUNDS is how many times each kind of fault comes.
"""
import os
import random
import threading
import time

from services import servers, wait_for

SEED = int(os.environ.get("SOAK_SEED", 1))
ROUNDS = int(os.environ.get("SOAK_ROUNDS", 1))


class Load:
    """Writes to d.items and d.plain while the `with` lasts. It rides out a crash of the server.

    With `drops_rows`, some of its DDL also takes rows away.
    """

    def __init__(self, server, drops_rows=False):
        self.server, self.drops_rows, self.next_id, self.done = server, drops_rows, 1000, threading.Event()
        self.random = random.Random(SEED)
        self.thread = threading.Thread(target=self.work)

    def __enter__(self):
        self.thread.start()
        return self

    def __exit__(self, *_):
        self.done.set()
        self.thread.join()

    def wait(self, transactions=40):
        target = self.next_id + transactions
        wait_for(lambda: self.next_id >= target, "the load")

    def change(self, key):
        other = self.random.randrange(max(1000, key - 60), key + 1)
        return self.random.choice([
            f"UPDATE items SET n = n + 1, note = NULL WHERE id = {other};",
            f"UPDATE items SET n = n + 1 WHERE id BETWEEN {other} AND {other + 3};",
            f"UPDATE items SET note = NULL WHERE note = 'token'; UPDATE items SET note = 'token' WHERE id = {key};",
            f"DELETE FROM items WHERE id = {other};",
            f"UPDATE items SET id = -id WHERE id = {other};"])

    def definition(self):
        swap = ("DROP TABLE IF EXISTS copy, old; CREATE TABLE copy LIKE items; INSERT INTO copy SELECT * FROM items %s;"
                "RENAME TABLE items TO old, copy TO items; DROP TABLE old;")
        return self.random.choice([
            "FLUSH BINARY LOGS;", f"CREATE TABLE t{self.next_id} (a INT);", "ALTER TABLE items DROP extra;",
            "ALTER TABLE items ADD extra INT DEFAULT 5 FIRST;", swap % "",
            *([swap % "WHERE id % 5", "TRUNCATE plain;"] if self.drops_rows else [])])

    def round(self):
        if self.random.random() < 0.5:  # The relay then takes itself to be behind.
            yield "SET TIMESTAMP = UNIX_TIMESTAMP() - 60;"
        for key in range(self.next_id, self.next_id + 20):
            yield (f"BEGIN; INSERT INTO items (id, n, note) VALUES ({key}, 0, 'é {key}');"
                   f"INSERT INTO plain VALUES ({key}); {self.change(key)} COMMIT;")
        if self.random.random() < 0.5:
            yield self.definition()

    def work(self):
        while not self.done.wait(0.05):
            servers.attempt(*self.server.client("--default-character-set=utf8mb4", "d"),
                            stdin="".join(self.round()).encode())
            self.next_id += 20


class Soak:
    """Each start of the relay has TLS if the one before had none."""

    def __init__(self, test):
        self.test, self.random, self.logins = test, random.Random(SEED), {}
        self.has_tls = self.random.random() < 0.5

    def login(self, server):
        """The option file through which the relay is to reach that server."""
        self.logins[server] = self.test.folder / f"{server.port}.cnf"
        return self.logins[server]

    def start(self, relay):
        self.has_tls ^= True
        keys = f"ssl-mode=VERIFY_IDENTITY\nssl-ca={self.test.tls}/ca.pem\n" if self.has_tls else "ssl-mode=DISABLED\n"
        for server, path in self.logins.items():
            path.write_text(server.option_file.read_text() + keys)
        with open(relay.folder / "out", "ab") as out:
            out.write(b" cut\n" if out.tell() else b"")  # A kill may have left a part of a line.
        relay.start()

    def run(self, relay, *receivers, drops_rows=False):
        """It leaves the relay running, and a last row in d.items, whose note is 'the last'."""
        def kill_relay():
            relay.kill()
            self.start(relay)

        def stop_relay():
            relay.wait_until_running()
            relay.stop()
            self.start(relay)

        def kill_connections():
            for server in self.logins:
                for thread, in server.rows("SELECT id FROM information_schema.processlist WHERE user = 'relay'"):
                    servers.attempt(*server.client("-e", f"KILL {thread}"))

        source = self.test.server
        faults = [*[kill_relay] * 3, stop_relay, *[kill_connections] * 2,
                  *[end.crash_and_start for end in (source, *receivers)]] * ROUNDS
        self.random.shuffle(faults)
        self.start(relay)
        relay.wait_until_running()
        with Load(source, drops_rows) as load:
            for fault in faults:
                if self.random.random() < 0.7:  # Else the fault may come while it recovers from the last.
                    relay.wait_until_running()
                load.wait()
                time.sleep(self.random.random() / 10)
                relay.check_alive()
                fault()
            load.wait()
        source.execute("INSERT INTO items (id, n, note) VALUES (0, 0, 'the last')")


def rows_after(changes):
    """The rows of d.items after (place, [(before, after)...]) pairs, of which some may come again.

    Each place has to come first in the order of the log, and each change has to find its row as it says.
    """
    first_seen, rows = dict(changes), {}
    places = [place[:2] for place in first_seen]
    assert places == sorted(places), "the changes are out of order"
    for pairs in first_seen.values():
        for before, after in pairs:
            if before:
                assert rows.pop(before["id"]) == [before["id"], before["n"], before["note"]], before
            if after:
                assert after["id"] not in rows, after
                rows[after["id"]] = [after["id"], after["n"], after["note"]]
    return sorted(rows.values())
