"""The benchmark's inputs. Each is made when it is first needed, and kept.

NAME.bin is a log written by a real server, NAME.txt its mysqlbinlog text, and NAME.verbose.txt that with
DECODE-ROWS -v. NAME.x10.bin holds its transactions ten times. Any file may have .gz, .zst, .xz or .bz2 added.
"""
import shutil
import struct
import subprocess
import sys
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Callable

import workloads

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "replay"))
import servers  # noqa: E402

COMPRESSORS = {".gz": "gzip", ".zst": "zstd", ".xz": "xz", ".bz2": "bzip2"}
VERBOSE = ["--base64-output=DECODE-ROWS", "-v"]
KEYS = Path(__file__).resolve().parents[2] / "testdata/encrypted/cbc.keys"
DUMP_BYTES_PER_UNIT = 10**7


@dataclass
class Shape:
    schema: str
    workload: Callable
    share: float = 1  # Of the scale.
    flavor: str = "mysql84"
    options: str = ""  # For the server.


def shop(workload, *arguments, **keywords):
    return Shape(workloads.SHOP, workload, *arguments, **keywords)


HEADLINE_SHAPES = {
    "oltp": shop(workloads.oltp),
    "bulk": shop(workloads.bulk),
    "statement": shop(workloads.oltp, options="--binlog-format=STATEMENT"),
}
WIDE_SHAPES = {
    **{f"oltp-{flavor}": shop(workloads.oltp, 0.2, flavor) for flavor in ("mysql57", "mysql80", "mysql9", "mariadb")},
    "bulk-mariadb": shop(workloads.bulk, 0.2, "mariadb"),
    "compressed": shop(workloads.oltp, 0.3, options="--binlog-transaction-compression"),
    "metadata": shop(workloads.oltp, 0.1, options="--binlog-row-metadata=FULL --binlog-rows-query-log-events"),
    "long-statements": shop(workloads.long_statements, options="--binlog-format=STATEMENT"),
    "wide": Shape(*workloads.WIDE),
    "blobs": Shape(*workloads.BLOBS),
    "json": Shape(*workloads.JSON),
    "latin1": Shape(*workloads.LATIN1),
    "multibyte": Shape(*workloads.MULTIBYTE),
    "numbers": Shape(*workloads.NUMBERS),
    "keyless": Shape(*workloads.KEYLESS),
    # MySQL 5.7 creates tables many times faster than its successors.
    "tables": Shape(workloads.MANY_TABLES, workloads.many_tables, flavor="mysql57", options="--table-open-cache=4000"),
    "ddl": Shape("", workloads.ddl, flavor="mysql57"),
}
SHAPES = {
    **HEADLINE_SHAPES,
    **WIDE_SHAPES,
    **{f"oltp-{mode}": shop(workloads.oltp, 0.2, "mariadb", " ".join(servers.key_management(KEYS, mode)))
       for mode in ("cbc", "ctr")},
    "oltp-keyring": shop(workloads.oltp, 0.2, "mysql80", "--early-plugin-load=keyring_file.so --binlog-encryption "
                         "--keyring-file-data=keyring"),
    "tiny": shop(workloads.tiny),
    "oltp-small": shop(workloads.oltp, 0.1),
    "bulk-small": shop(workloads.bulk, 0.1),
    "series": shop(workloads.rotating, 0.2, options="--gtid-mode=ON --enforce-gtid-consistency=ON"),
}


def schema_name(shape_name):
    """The dump of the tables as they are when the shape's log starts."""
    shape = SHAPES[shape_name]
    return "schema.sql" if (shape.schema, shape.flavor) == (workloads.SHOP, "mysql84") else f"{shape_name}.schema.sql"


def create_tables(server, shape):
    server.execute(f"DROP DATABASE IF EXISTS shop; CREATE DATABASE shop CHARSET utf8mb4; USE shop; {shape.schema}")


def statements(shape, scale):
    return "USE shop;\n" + "\n".join(shape.workload(scale * shape.share))


def repeat_transactions(source, target, times):
    """Write a log with checksums again, with its transactions several times over and valid positions."""
    data, events, position = memoryview(source.read_bytes()), [], 4
    while position < len(data):
        size, = struct.unpack_from("<I", data, position + 9)
        events.append((data[position:position + 13].tobytes(), data[position + 17:position + size - 4].tobytes()))
        position += size
    with target.open("wb") as out:
        position = out.write(data[:4])
        # The format description and the previous GTIDs come first, and the rotation last.
        for head, tail in events[:2] + events[2:-1] * times + events[-1:]:
            position += len(head) + len(tail) + 8
            event = head + (position & 0xffffffff).to_bytes(4, "little") + tail
            out.write(event + zlib.crc32(event).to_bytes(4, "little"))


class Corpus:
    def __init__(self, folder, scale):
        self.folder, self.scale = folder, scale
        folder.mkdir(parents=True, exist_ok=True)

    def get(self, name):
        """The path of an input. It appears whole or not at all."""
        path = self.folder / name
        if not path.exists():
            print(f"making {path}", file=sys.stderr, flush=True)
            partial = self.folder / f"{name}.partial"
            self.make(name, partial)
            partial.rename(path)
        return path

    def make(self, name, path):
        stem, _, form = name.partition(".")
        suffix = Path(name).suffix
        if suffix in COMPRESSORS:
            self.capture(path, COMPRESSORS[suffix], "-c", source=name.removesuffix(suffix))
        elif form == "tar":
            self.capture(path, "tar", "-C", self.get(stem).parent, "-c", stem)
        elif form in ("txt", "verbose.txt"):
            self.capture(path, servers.tool(SHAPES[stem].flavor, "mysqlbinlog"), "--no-defaults",
                         *VERBOSE * (form != "txt"), self.get(f"{stem}.bin"))
        elif form == "x10.bin":
            repeat_transactions(self.get(f"{stem}.bin"), path, 10)
        elif form == "keys":
            made = self.get(f"{stem}.bin").with_suffix(".keyring")
            shutil.copy(made if made.exists() else KEYS, path)
        elif name == "dump.sql":
            self.write_large_dump(path)
        elif name.endswith("schema.sql"):
            with self.server(SHAPES.get(stem, SHAPES["oltp"])) as server:
                path.write_bytes(server.dump("--no-data", "--skip-dump-date"))
        else:
            self.record(SHAPES[stem], path, as_folder=not form)

    def capture(self, path, *command, source=None):
        with open(self.get(source) if source else "/dev/null", "rb") as stdin, path.open("wb") as stdout:
            subprocess.run(command, stdin=stdin, stdout=stdout, check=True)

    @staticmethod
    def server(shape):
        server = servers.Server(shape.flavor, "--innodb-buffer-pool-size=1G", *shape.options.split())
        create_tables(server, shape)
        return server

    def record(self, shape, path, as_folder):
        with self.server(shape) as server:
            first = server.rotate()
            server.execute(statements(shape, self.scale))
            last = server.rotate()
            logs = [log for log in first.parent.glob("bin.0*") if first.name < log.name <= last.name]
            if as_folder:
                path.mkdir(exist_ok=True)
            elif len(logs) > 1:
                raise SystemExit("at this scale the server rotates its log: choose a smaller one")
            for log in logs:
                shutil.copy(log, path)
            for keyring in server.folder.glob("data/keyring"):
                shutil.copy(keyring, path.with_name(path.name.partition(".")[0] + ".keyring"))

    def write_large_dump(self, path):
        """A real dump, with its rows repeated up to the size wanted."""
        with self.server(SHAPES["bulk"]) as server:
            server.execute(statements(SHAPES["bulk"], 10))
            lines = server.dump("--skip-dump-date").splitlines(keepends=True)
        times = 1 + int(self.scale * DUMP_BYTES_PER_UNIT) // sum(map(len, lines))
        with path.open("wb") as out:
            for line in lines:
                out.writelines([line] * (times if line.startswith(b"INSERT") else 1))
