#!/usr/bin/env python3
"""Seeded statements that a client could misread, replayed through the client of each chosen flavor.

The server judges: whatever it accepts has to give the same rows again, and no client may run a command.
STATEMENTS (default 200) and SEED (default 1) make other or longer runs.
"""
import itertools
import os
import random
import socket

import servers
from servers import harness

TABLE = b"CREATE TABLE t (id INT PRIMARY KEY, delimiter BLOB, n INT) CHARSET utf8mb4"
CHARSETS = ["utf8mb4", "utf8mb4", "latin1", "gbk", "sjis", "big5", "cp1250", "cp866", "utf8mb3"]
MODES = ["", "", "ANSI_QUOTES", "NO_BACKSLASH_ESCAPES", "ANSI_QUOTES,NO_BACKSLASH_ESCAPES"]
LETTERS = {"utf8mb4": "é".encode(), "utf8mb3": "é".encode(), "gbk": b"\x81\\", "gb18030": b"\x81`", "sjis": b"\x95\\",
           "big5": b"\xa5\\"}


class Connection:
    """Sends statements byte for byte, with no client in between, as root in `d`."""

    def __init__(self, server):
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.connect(str(server.folder / "sock"))
        self.stream = self.socket.makefile("rb")
        self.receive()
        flags = 1 | 1 << 3 | 1 << 9 | 1 << 15 | 1 << 17 | 1 << 19
        head = flags.to_bytes(4, "little") + bytes(4) + b"\x2d" + bytes(23)
        self.send(1, head + b"root\0\0d\0mysql_native_password\0")
        if self.receive()[0] == 0xfe:  # Another plugin asks for the empty password.
            self.send(3, b"")
            self.receive()

    def send(self, number, payload):
        self.socket.sendall(len(payload).to_bytes(3, "little") + bytes([number]) + payload)

    def receive(self):
        return self.stream.read(int.from_bytes(self.stream.read(4)[:3], "little"))

    def accepts(self, sql):
        self.send(0, b"\x03" + sql)
        return self.receive()[0] == 0

    def close(self):
        self.stream.close()
        self.socket.close()


class Generator:
    """Makes statements that are mostly valid, with traps wherever the grammar has room for them."""

    def __init__(self, seed, flavor, marker):
        self.random, self.mariadb = random.Random(seed), flavor in servers.MARIADBS
        self.charsets = CHARSETS + ["gb18030"] * (not self.mariadb)
        self.modes = MODES + ["MSSQL"] * self.mariadb
        self.traps = [
            b"\\! touch %s\n" % marker, b"\\q", b"\\g", b"\\", b";", b";;", b"'", b'"', b"`", b"#", b"-- ", b"--",
            b"/*", b"/*!", b"/*+", b"/*M!", b"/", b"*", b"*/", b"$$", b"$a$", b"[", b"]", b" ", b"\n", b"\r\n", b"\0",
            b"\x1a", b"\ndelimiter x\n", b"\nsystem touch %s\n" % marker, b"\n;\n", b"\n/*!*/;\n",
            b" go\n", b";; INSERT INTO t (id) VALUES (-1);;", b"; INSERT INTO t (id) VALUES (-2);"]

    def pick(self, *choices):
        return self.random.choice(choices)

    def session(self):
        self.charset, self.mode = self.pick(*self.charsets), self.pick(*self.modes)
        self.letter = LETTERS.get(self.charset, b"\xe9")
        return f"SET NAMES {self.charset}, sql_mode='{self.mode}'".encode()

    def pieces(self, without=()):
        without = [*without] + [b"\0"] * self.in_routine
        traps = [trap for trap in self.traps + [self.letter] if not any(part in trap for part in without)]
        return self.random.choices(traps, k=self.pick(0, 1, 1, 2, 3, 5))

    def quoted(self, opener, closer, pieces, escapes=False):
        text = [piece if piece == self.letter else
                (piece.replace(b"\\", b"\\\\") if escapes else piece).replace(closer, closer * 2) for piece in pieces]
        return opener + b"".join(text) + closer

    def string(self):
        quote = self.pick(b"'", b"'" if "ANSI" in self.mode or "MSSQL" in self.mode else b'"')
        escapes = "NO_BACK" not in self.mode
        text = self.quoted(quote, quote, self.pieces(), escapes)
        return text[:-1] + self.pick(b"", b"", b"\\" + self.pick(quote, b"\n", b"\r", b"!")) * escapes + quote

    def name(self):
        """Only one that a script can carry: some with a backslash or CR inside are refused."""
        quotes = [b"``"] + [b'""'] * ("ANSI" in self.mode) + [b"[]"] * ("MSSQL" in self.mode)
        opener, closer = (bytes([byte]) for byte in self.pick(*quotes))
        pieces = [piece + b"x" for piece in self.pieces([b"\0", b"\r", b"touch", b"\n;\n", self.letter])]
        return self.pick(self.quoted(opener, closer, [b"x"] + pieces + [self.pick(b"x", b"\\", self.letter)]),
                         b"x" + self.letter, b"x$$", b"x$a$x", b"$x")

    def comment(self):
        text = b"".join(self.pieces([b"*/"]))
        line = b"".join(self.pieces([b"\n", b"\0"])) + self.pick(b"", b"\\! false")
        blank = self.pick(b" ", b"\t", b"\r", b"\x01", b"\x0b", b"\x1f", b"\x7f", b"\xa0", b"\x81", b"\xff")
        skipped = [b"/*!99999 ", b"/*M!" + b"999999 " * self.mariadb] * (not self.in_routine)
        opener = self.pick(b"/*", b"/* ", b"/*+", *skipped)
        if b"9" in opener:  # A server garbles an opening mark when it logs a comment that it skipped.
            text = text.replace(b"/*", b"")
        block = opener + text.removesuffix(b"/" * (b"9" in opener)) + b"*/"
        return self.pick(b"#" + line + b"\n", b"--" + blank + line + b"\n", block, block)

    def join(self, *tokens):
        """With gaps between, and some runs of tokens inside a version comment."""
        text, inside = self.comment() * (self.random.random() < 0.2), False
        for token in tokens:
            if not self.in_routine and self.random.random() < (0.4 if inside else 0.04):
                text += b"*/" if inside else self.pick(b"/*! ", b"/*!40101 ", *[b"/*M!100100 "] * self.mariadb)
                inside = not inside
            gap = self.comment() if self.random.random() < 0.15 else self.pick(b" ", b" ", b"\n", b"\r\n")
            text += token + (self.pick(gap, gap if gap[:1] in b"#/" else b"") if token in b"(,)*--" else gap)
        return text + b"*/" * inside

    def insert(self, key):
        number = self.pick([b"2", b"*", b"3"], [b"5", b"--", b"1"],
                           [b"5", b"--", b"LENGTH(", self.string(), b")"],
                           [self.pick(b"@$a$", b"@x.$$"), b"IS NULL"])
        return [b"INSERT", b"INTO", b"t", b"(", b"id", b",", b"delimiter", b",", b"n", b")", b"SELECT", b"%d" % key,
                b",", self.string(), b"AS", self.name(), b",", *number,
                self.pick(b"AS x", b"delimiter", b"x" + self.letter)]

    def statements(self, count):
        for key in range(count):
            if key % 8 == 0:
                yield self.session()
            self.in_routine = key % 20 == 19  # Servers themselves garble a NUL or a version comment there.
            if self.in_routine:
                yield self.join(b"CREATE PROCEDURE p%d()" % key, b"BEGIN", *self.insert(key), b";", b"END")
            else:
                yield self.join(*self.insert(key))


class ClientLexers(servers.ServerTest):
    def record(self, statements):
        """The log of those that the server accepts, and their number."""
        self.server.rotate()
        connection = Connection(self.server)
        accepted = sum(map(connection.accepts, [b"SET binlog_format=STATEMENT", TABLE, *statements]))
        connection.close()
        return self.server.rotate(), accepted

    def state(self):
        """The rows, once every procedure has shown what its body does."""
        routines = self.server.rows("SELECT routine_name FROM information_schema.routines WHERE routine_schema='d'")
        self.server.execute("SET sql_log_bin=0;" + "".join(f"CALL {name}();" for name, in routines), "--force")
        return self.server.snapshot()

    def clients(self, ways=("--comments", "--skip-comments")):
        for flavor, comments in itertools.product(servers.chosen_flavors(), ways):
            if flavor != "mysql57" or self.flavor in ("mysql57", *servers.MARIADBS):  # It cannot log in to others.
                yield [servers.tool(flavor, "mysql"), *self.server.login, *["--skip-ssl"] * (flavor == "mariadb11"),
                       comments]

    def assert_replays(self, log, *options, **ways):
        script, expected = harness.convert("--format=sql", *options, log), self.state()
        for client in self.clients(**ways):
            with self.subTest(options=options, client=client[0], comments=client[-1]):
                self.server.clear()
                done = servers.attempt(*client, stdin=script)
                self.assertFalse((self.folder / "marker").exists(), "the client ran a command")
                servers.output(done)
                servers.compare(self.state(), expected)

    def test_generated_statements(self):
        count = int(os.environ.get("STATEMENTS", 200))
        generator = Generator(int(os.environ.get("SEED", 1)), self.flavor, bytes(self.folder / "marker"))
        log, accepted = self.record(generator.statements(count))
        self.assertGreater(accepted, count / 2)
        self.assert_replays(log)
        self.assert_replays(log, "--merge=50", ways=["--comments"])

    def test_command_after_a_leading_comment(self):
        touch = b"\\! touch %s/marker\n" % bytes(self.folder)
        self.assert_replays(self.record([
            b"/*!INSERT INTO t (id) SELECT 1 */ status", b"/*!INSERT INTO t (id, */ delimiter ) VALUES (2, 2)",
            b"/* go\n" + touch + b"*/ INSERT INTO t (id) VALUES (3)",
            b"CREATE DATABASE `a*/status x\\`", b"USE `a*/status x\\`",
            b"INSERT INTO d.t VALUES (4, DATABASE(), 4)"])[0], ways=["--comments"])

    def test_body_in_dollar_quotes(self):
        if self.flavor not in ("mysql84", "mysql9"):
            self.skipTest("no dollar quotes")
        body = f"return '\\'' // \\! touch {self.folder}/marker\n;; /* \r\n`".encode()
        head = b"CREATE FUNCTION f() RETURNS TEXT NO SQL LANGUAGE JAVASCRIPT COMMENT '" + b"x" * 600 + b"' AS /**/"
        log, _ = self.record([head + b"$a$" + body + b"$a$"])
        script = harness.convert("--format=sql", log)
        for client in self.clients(["--comments"]):
            self.server.clear()
            servers.run(*client, stdin=script)
            self.assertFalse((self.folder / "marker").exists(), "the client ran a command")
            self.assertEqual(self.server.rows("SELECT HEX(routine_definition) FROM information_schema.routines "
                                              "WHERE routine_schema='d'"), [[body.hex().upper()]])

    def test_text_prepared_under_another_mode(self):
        for tail, why in [(b"), (2, 'b', 2); DROP TABLE t; -- ", "more than one statement"),
                          (b"\\! false -- ", "backslash outside quotes")]:
            self.server.clear()
            text = b"INSERT INTO t VALUES (1, 'a\\', 1" + tail.replace(b"'b'", b"0") + b"', 1)"
            log, _ = self.record([b"SET @q=X'%s'" % text.hex().encode(), b"PREPARE q FROM @q",
                                  b"SET sql_mode=NO_BACKSLASH_ESCAPES", b"EXECUTE q"])
            self.assertNotIn(b"INSERT", self.assert_stops(why, "--format=sql", log).stdout)

    def test_name_that_a_client_would_end_early(self):
        log, _ = self.record([b"CREATE TABLE u (`a\\``\\! false` INT)"])
        self.assert_stops("a name holds .* use --format=osp", "--format=sql", log)
        self.assertIn(b"(`a\\``\\! false` INT)\n;\n", harness.convert(log))


if __name__ == "__main__":
    servers.main()
