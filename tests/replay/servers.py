"""Throw-away MySQL and MariaDB servers, for the tests that let a real server judge.

A test script here subclasses ServerTest and ends with `servers.main()`. It runs once for each flavor that the
environment variable FLAVORS names (default: all):

    class Undo(servers.ServerTest):
        def test_delete(self):
            self.server.execute("CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1)")
            before, schema = self.server.snapshot(), self.write("schema.sql", self.server.dump("--no-data"))
            log = self.server.record("DELETE FROM t")
            self.server.replay(harness.convert("--format=sql", "--undo", "--schema", schema, log))
            self.assertEqual(self.server.snapshot(), before)
"""
import functools
import itertools
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent / "cli"))
import harness  # noqa: E402

MYSQLS, MARIADBS = ["mysql57", "mysql80", "mysql84", "mysql9"], ["mariadb", "mariadb11"]
FLAVORS = MYSQLS + MARIADBS
SYSTEM_DATABASES = "('mysql','sys','information_schema','performance_schema')"

# A test that is terminated stops its servers on the way out, as one that is interrupted does.
signal.signal(signal.SIGTERM, signal.default_int_handler)


class Failure(AssertionError):
    """A command failed, or a check did not hold."""


def chosen_flavors():
    flavors = os.environ.get("FLAVORS", "").split() or FLAVORS
    if not set(flavors) <= set(FLAVORS):
        sys.exit(f"FLAVORS may hold only: {' '.join(FLAVORS)}")
    return flavors


def attempt(*command, stdin=b""):
    return subprocess.run([str(word) for word in command], input=stdin, capture_output=True, timeout=1200,
                          env=harness.environment())


def output(done):
    """The standard output of a finished command, which has to have succeeded."""
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip().splitlines() or ["no message"]
        line = next((line for line in said if line.startswith("ERROR")), said[-1])
        raise Failure(f"{Path(done.args[0]).name} exit {done.returncode}: {line[:400]}")
    return done.stdout


def run(*command, stdin=b""):
    return output(attempt(*command, stdin=stdin))


@functools.cache
def tool(flavor, name):
    """The path of a flavor's mysqld, mysql, mysqlbinlog or mysqldump, which is installed on first use."""
    return run(HERE / "dbserver", "tool", flavor, name).decode().strip()


def key_management(key_file, mode="cbc"):
    """The options with which MariaDB encrypts its logs."""
    return ["--plugin-load-add=file_key_management", f"--file-key-management-filename={key_file}",
            f"--file-key-management-encryption-algorithm=aes_{mode}", "--encrypt-binlog=ON"]


def quote(name):
    return "`" + name.replace("`", "``") + "`"


def osp_to_sql(script):
    """The whole consumer contract: split at lines that are exactly `;`, and interpret the two OSP commands.

    The result is for a client with --binary-mode.
    """
    *statements, rest = script.split(b"\n;\n")
    if rest or not statements:
        raise Failure("the script does not end with a line that is exactly ';'")
    out = [b"DELIMITER $$osp$$\n"]
    for statement in statements:
        if re.match(rb"SET (TIMESTAMP|INSERT_ID)\b|DELIMITER ", statement, re.I):
            raise Failure(f"not rewritten: {statement[:40]!r}")
        statement = re.sub(rb"\ASET OSP_TIMESTAMP ([\d.]+)\Z", rb"SET TIMESTAMP=\1", statement)
        statement = re.sub(rb"\ASET OSP_AUTO_INCREMENT_ID (\d+)\Z", rb"SET INSERT_ID=\1", statement)
        statement = re.sub(rb"\Ause (.*)\Z", rb"use \1$$osp$$", statement, flags=re.I)
        # A real consumer has no parser that needs to be told of the character set, but the client does.
        if charset := re.match(rb"SET [^\n]*\bcharacter_set_client='(\w+)'", statement):
            out.append(b"\\C " + charset[1] + b"\n")
        out.append(statement + (b"\n" if statement.endswith(b"$$osp$$") else b"\n$$osp$$\n"))
    return b"".join(out)


def compare(found, expected):
    """Fail with the first value in which two snapshots differ."""
    for got, wanted in itertools.zip_longest(found, expected, fillvalue=["no row"]):
        if got != wanted:
            cell = next((index for index, pair in enumerate(zip(got, wanted)) if pair[0] != pair[1]), 0)
            raise Failure(f"WRONG DATA in {wanted[0]} column {cell}: {got[cell][:80]} for {wanted[cell][:80]} (hex)")


class Server:
    """A fresh server with an empty database `d`. It listens only on the socket in its folder, unless given --port.

    Use it in a `with`, or call stop(). `options` go to mysqld. Its logs are folder/log/bin.*, in ROW format.
    """

    def __init__(self, flavor, *options):
        self.flavor, self.mariadb = flavor, flavor in MARIADBS
        self.folder = Path(tempfile.mkdtemp(prefix="dbserver"))
        self.login = ["--no-defaults", f"--socket={self.folder}/sock", "--user=root", "--max-allowed-packet=1G"]
        try:
            run(HERE / "dbserver", "start", flavor, self.folder, "--binlog-format=ROW", *options)
            self.rows("CREATE DATABASE d")
        except BaseException:
            self.stop()
            raise

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()

    def stop(self):
        """End the server and remove its folder, logs included."""
        run(HERE / "dbserver", "kill", self.folder)
        shutil.rmtree(self.folder)

    def client(self, *options):
        """The command line of the server's own client."""
        return [tool(self.flavor, "mysql"), *self.login, "--local-infile=1", *options]

    def replay(self, script, *options):
        """Feed bytes to the plain client, as a user would."""
        return run(*self.client(*options), stdin=script)

    def execute(self, sql, *options):
        """Run a workload in `d`, in one session, with every byte sent as it is."""
        script = sql.encode(errors="surrogateescape")
        return self.replay(script, "--default-character-set=utf8mb4", "--comments", "--binary-mode", *options, "d")

    def rows(self, sql):
        out = self.replay(sql.encode(), "-Nr", "--binary-mode", "--default-character-set=utf8mb4")
        return [line.split("\t") for line in out.decode(errors="replace").split("\n") if line]

    def databases(self):
        return [name for name, in self.rows(
            f"SELECT schema_name FROM information_schema.schemata WHERE schema_name NOT IN {SYSTEM_DATABASES}")]

    def clear(self):
        """Leave only an empty database `d`."""
        drops = "".join(f"DROP DATABASE {quote(name)};" for name in self.databases())
        self.rows(f"SET foreign_key_checks=0; {drops} CREATE DATABASE d")

    def rotate(self):
        """Close the current log and return its path."""
        return self.folder / "log" / self.rows("SHOW BINARY LOGS; FLUSH BINARY LOGS")[-1][0]

    def record(self, sql, *options):
        """Run a workload and return the path of a closed log that holds nothing else."""
        self.rotate()
        self.execute(sql, *options)
        return self.rotate()

    def mysqlbinlog(self, *arguments):
        return run(tool(self.flavor, "mysqlbinlog"), "--no-defaults", *arguments)

    def dump(self, *options):
        """All databases. The dump has no GTID set unless `options` has --set-gtid-purged=ON."""
        no_gtids = [] if self.mariadb else ["--set-gtid-purged=OFF"]
        return run(tool(self.flavor, "mysqldump"), *self.login, *no_gtids, "--routines", *options,
                   "--databases", *self.databases())

    def columns(self):
        """[database, table, column, type] for every column of every table and view."""
        return [[bytes.fromhex(word).decode() for word in row] for row in self.rows(
            "SELECT HEX(table_schema), HEX(table_name), HEX(column_name), HEX(data_type) "
            f"FROM information_schema.columns WHERE table_schema NOT IN {SYSTEM_DATABASES} "
            "ORDER BY 1, 2, ordinal_position")]

    def snapshot(self):
        """Every row as ["database.table", the exact bytes of each value in hex...], sorted, and then columns()."""
        columns = self.columns()
        exact = {"float": "{}+0e0", "enum": "{}+0", "set": "{}+0"}
        selects = ["SET time_zone='+00:00';"]
        for (database, table), group in itertools.groupby(columns, lambda row: row[:2]):
            values = ",".join(
                "HEX(CAST(" + exact.get(kind, "{}").format(quote(name)) + " AS BINARY))" for *_, name, kind in group)
            label = f"{database}.{table}".encode().hex()
            selects.append(f"SELECT CONVERT(0x{label} USING utf8mb4),{values} FROM {quote(database)}.{quote(table)};")
        return sorted(self.rows("".join(selects))) + columns


class ServerTest(harness.TestCase):
    """Tests that share self.server, which holds only an empty database `d` when each starts."""

    flavors = FLAVORS  # Those that the tests apply to.
    flavor = None  # The one that they are running on.

    @classmethod
    def server_options(cls):
        return []

    @classmethod
    def setUpClass(cls):
        cls.server = Server(cls.flavor, *cls.server_options())
        cls.addClassCleanup(cls.server.stop)

    def setUp(self):
        super().setUp()
        self.server.clear()

    def __str__(self):
        return f"{self.flavor} {super().__str__()}"


def each_test(suite):
    for item in suite:
        yield from each_test(item) if isinstance(item, unittest.TestSuite) else [item]


def main():
    """Run the calling script's tests, or those named on the command line, and end with "N passed, N failed"."""
    module, loader = sys.modules["__main__"], unittest.defaultTestLoader
    passed = failed = 0
    for flavor in chosen_flavors():
        ServerTest.flavor = flavor
        suite = loader.loadTestsFromNames(sys.argv[1:], module) if sys.argv[1:] else loader.loadTestsFromModule(module)
        tests = [test for test in each_test(suite) if flavor in getattr(test, "flavors", FLAVORS)]
        if tests:
            result = unittest.TextTestRunner().run(unittest.TestSuite(tests))
            broken = {getattr(test, "test_case", test).id() for test, _ in result.failures + result.errors}
            failed += len(broken)
            passed += max(result.testsRun - len(broken) - len(result.skipped), 0)
    print(f"{passed} passed, {failed} failed")
    sys.exit(1 if failed else 0)
