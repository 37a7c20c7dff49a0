"""What the command-line tests share: where things are, how to run the program, and synthetic logs.

`make check` sets abs_top_srcdir and abs_top_builddir. Run by hand, a test uses the tree that it lies in.
"""
import json
import os
import re
import shutil
import struct
import subprocess
import tempfile
import unittest
import uuid
import zlib
from pathlib import Path

SOURCE = Path(os.environ.get("abs_top_srcdir", Path(__file__).resolve().parents[2]))
BUILD = Path(os.environ.get("abs_top_builddir", SOURCE))
PROGRAM = BUILD / "binlogconv"
TESTDATA = SOURCE / "testdata"
TIMEOUT = 120  # Seconds. It only turns a hang into a failure.


def sanitized():
    """Whether the program was built with a sanitizer, which cannot run under a limit on memory."""
    return any(name in PROGRAM.read_bytes() for name in (b"__asan_init", b"__tsan_init"))


def environment(**changes):
    return {**os.environ, "TZ": "UTC", "LC_ALL": "C", **changes}


def run(*arguments, stdin=b"", status=0, cause="", env=None, **options):
    """Run the program and return its CompletedProcess, whose stdout and stderr are bytes.

    The test fails unless the exit status is `status`: a number, or a tuple of those allowed.
    A test that expects a refusal gives its `cause`, a pattern that standard error has to match.
    `env` adds to the environment; other options go to subprocess.run.
    """
    command = [os.fspath(word) for word in (PROGRAM, *arguments)]
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
    done = subprocess.run(command, input=stdin, env=environment(**env or {}), timeout=TIMEOUT, **options)
    said = (done.stderr or b"").decode(errors="replace")
    if done.returncode not in (status if isinstance(status, tuple) else (status,)):
        raise AssertionError(f"{command} exited with {done.returncode}, not {status}:\n{said}")
    if not re.search(cause, said):
        raise AssertionError(f"{command} did not say {cause!r}:\n{said}")
    return done


def convert(*arguments, **options):
    """The output of a run that has to succeed."""
    return run(*arguments, **options).stdout


def body(script):
    """An sql script without the comments that open and close it, which name its input."""
    return re.sub(rb"\A(-- .*\n)*|^-- The script is whole.*\n\Z", b"", script, flags=re.M)


def json_lines(*arguments, **options):
    """The objects of --format=json."""
    return [json.loads(line) for line in convert("--format=json", *arguments, **options).splitlines()]


class TestCase(unittest.TestCase):
    """A test with a scratch folder of its own, self.folder."""

    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)

    def write(self, name, data):
        """Put text, bytes or a Log in the scratch folder and return its path."""
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data.encode() if isinstance(data, str) else bytes(data))
        return path

    def assert_stops(self, pattern, *arguments, status=1, **options):
        """The run ends with `status` and a message that matches `pattern`. Returns the CompletedProcess."""
        return run(*arguments, status=status, cause=pattern, **options)

    def require(self, program):
        """Skip the test if the program is missing. With CI=true in the environment it fails instead."""
        if not shutil.which(program):
            (self.fail if os.environ.get("CI") == "true" else self.skipTest)(f"{program} is not installed")


def packed(number):
    """A length-encoded integer."""
    return bytes([number]) if number < 251 else b"\xfe" + struct.pack("<Q", number)


def bitmap(bits):
    return sum(bit << index for index, bit in enumerate(bits)).to_bytes((len(bits) + 7) // 8, "little")


class Log:
    """A binary log as MySQL 8.4 writes it, for shapes that are too large or too broken to keep in testdata/.

    Methods append events and return the log, so that calls chain; bytes(log) is the file:

        log = Log().query("CREATE TABLE t (id INT PRIMARY KEY, note LONGBLOB)")
        log.begin().table_map("t", "ib").insert([1, b"one"], [2, None]).commit().stop()

    `time`, `server_id` and `thread_id` may be changed between events.
    """

    POST_HEADER_SIZES = bytes.fromhex(
        "000d0008000000000400040000006300041a08000000000000020000000a0a0a2a2a001234000a280000")
    # Letter: type code, metadata, encoder.
    COLUMN_TYPES = {
        "i": (3, b"", lambda value: struct.pack("<i", value)),  # INT
        "q": (8, b"", lambda value: struct.pack("<q", value)),  # BIGINT
        "s": (15, struct.pack("<H", 400), lambda value: struct.pack("<H", len(value)) + value),  # VARCHAR(100)
        "b": (252, b"\x04", lambda value: struct.pack("<I", len(value)) + value),  # LONGBLOB
    }

    def __init__(self, checksums=True, in_use=False, server_id=1, time=1700000000):
        self.data = bytearray(b"\xfebin")
        self.server_id, self.time, self.thread_id = server_id, time, 7
        self.table_id, self.columns = 0, ""
        self.checksums = True  # A format description always has one.
        self.event(15, struct.pack("<H50sIB", 4, b"8.4.2", 0, 19) + self.POST_HEADER_SIZES + bytes([checksums]))
        self.checksums = checksums
        self.data[4 + 17] |= in_use  # The server leaves this flag out of the checksum.

    def __bytes__(self):
        return bytes(self.data)

    @property
    def position(self):
        """Where the next event starts."""
        return len(self.data)

    def event(self, kind, body, flags=0):
        size = 19 + len(body) + 4 * self.checksums
        end = (self.position + size) & 0xffffffff
        event = struct.pack("<IBIIIH", self.time, kind, self.server_id, size, end, flags) + body
        self.data += event + (struct.pack("<I", zlib.crc32(event)) if self.checksums else b"")
        return self

    def query(self, sql, database="d", error_code=0):
        """A statement from a utf8mb4 client with an empty sql_mode."""
        status = struct.pack("<BIBQBHHH", 0, 0, 1, 0, 4, 45, 45, 45)
        name = database.encode()
        header = struct.pack("<IIBHH", self.thread_id, 0, len(name), error_code, len(status))
        return self.event(2, header + status + name + b"\0" + (sql.encode() if isinstance(sql, str) else sql))

    def gtid(self, number, source="3e11fa47-71ca-11e1-9e33-c80aa9429562"):
        return self.event(33, struct.pack("<B16sQBQQ", 1, uuid.UUID(source).bytes, number, 2, 0, 1))

    def begin(self):
        return self.query("BEGIN")

    def commit(self):
        return self.event(16, struct.pack("<Q", self.position))

    def rotate(self, name):
        return self.event(4, struct.pack("<Q", 4) + name.encode())

    def stop(self):
        return self.event(3, b"")

    def table_map(self, table, columns, database="d", table_id=100, required=False):
        """Start a statement on a table. `columns` has a letter of COLUMN_TYPES for each.

        All are nullable, but with `required` the first.
        """
        self.table_id, self.columns = table_id, columns
        types = [self.COLUMN_TYPES[letter] for letter in columns]
        metadata = b"".join(metadata for _, metadata, _ in types)
        names = b"".join(bytes([len(name)]) + name + b"\0" for name in (database.encode(), table.encode()))
        return self.event(19, table_id.to_bytes(6, "little") + b"\1\0" + names + packed(len(types))
                          + bytes(code for code, _, _ in types) + packed(len(metadata)) + metadata
                          + bitmap([not required] + [True] * (len(types) - 1)))

    def insert(self, *rows, last=True):
        """A rows event for the latest table map. The last one of a statement ends that map's life."""
        return self._rows(30, 1, rows, last)

    def update(self, *rows, last=True):
        """Rows come in pairs: before, after."""
        return self._rows(31, 2, rows, last)

    def delete(self, *rows, last=True):
        return self._rows(32, 1, rows, last)

    def _rows(self, kind, images, rows, last):
        body = [self.table_id.to_bytes(6, "little"), struct.pack("<HH", last, 2), packed(len(self.columns)),
                bitmap([True] * len(self.columns)) * images]
        for row in rows:
            body.append(bitmap([value is None for value in row]))
            body += [self.COLUMN_TYPES[letter][2](value.encode() if isinstance(value, str) else value)
                     for letter, value in zip(self.columns, row) if value is not None]
        return self.event(kind, b"".join(body))
