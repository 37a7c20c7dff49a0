#!/usr/bin/env python3
"""Write first inputs for a fuzz target, made from the files in testdata/.

    seeds.py TARGET FOLDER [FILE]...     FILEs are more logs, texts or SQL scripts to draw on
"""
import bz2
import gzip
import hashlib
import io
import lzma
import re
import struct
import subprocess
import sys
import tarfile
from pathlib import Path

TESTDATA = Path(__file__).resolve().parents[2] / "testdata"
SIZE = 3000  # Small inputs run many times faster.


def events_of(log):
    at = 4
    while at + 19 <= len(log) and (size := struct.unpack_from("<I", log, at + 9)[0]) >= 19:
        yield log[at:at + size]
        at += size


def runs(parts):
    """Overlapping runs of parts, each of about SIZE bytes."""
    parts = [part for part in parts if len(part) < 2 * SIZE]
    start = 0
    while start < len(parts):
        end = start + 1
        while end < len(parts) and sum(map(len, parts[start:end + 1])) < SIZE:
            end += 1
        yield b"".join(parts[start:end])
        start = end if end == len(parts) else max(start + 1, (start + end) // 2)


def with_choices(inputs, choices):
    """The first byte of an input chooses options."""
    return (bytes([index * 7 % choices]) + data for index, data in enumerate(inputs))


def log_seeds(log):
    description, *events = list(events_of(log)) or [b""]
    transactions = [b""]
    for event in events:
        if event[4] in (33, 34, 42, 162) or len(transactions[-1]) > SIZE:
            transactions.append(b"")
        transactions[-1] += event
    return (log[:4] + description + run for run in runs(transactions))


def text_seeds(text):
    head, *parts = re.split(rb"(?m)^(?=# at \d+\n.*\t(?:Anonymous_)?GTID)", text)
    return (head[:SIZE] + run for run in runs(parts) or [b""])


def json_seeds():
    def container(kind, keys, values):
        """An object or an array in the small format. A value is a type byte and its data."""
        at = 4 + 4 * len(keys) + 3 * len(values)
        entries = b""
        for key in keys:
            entries += struct.pack("<HH", at, len(key))
            at += len(key)
        for value in values:
            entries += struct.pack("<BH", value[0], at)
            at += len(value) - 1
        return struct.pack("<BHH", kind, len(values), at) + entries + b"".join(keys + [v[1:] for v in values])

    scalars = [b"\x0c\x04a'\xc3\xa9", struct.pack("<Bd", 11, 0.1), struct.pack("<Bq", 9, -5), b"\x0a" + b"\xff" * 8,
               b"\x0f\xf6\x04\x03\x02\x81\x32", b"\x0f\x0f\x02\x00\xff"]
    scalars += [struct.pack("<BBBq", 15, kind, 8, 0x19b2_98e7_8000_0000) for kind in (7, 10, 11, 12)]
    array = container(2, [], scalars)
    for document in [*scalars, b"\x04\x01", array, container(0, [b"a", b"bc"], [array, scalars[0]])]:
        for diffs in (b"", b"\x00\x06$.a[1]\x03\x05\x07\x00", b'\x01\x07$."x y"\x02\x04\x00\x02\x04$[0]'):
            yield struct.pack("<H", len(document)) + document + diffs


def input_seeds(log):
    def tar(*members):
        with io.BytesIO() as data:
            with tarfile.open(fileobj=data, mode="w") as archive:
                for name, contents in members:
                    info = tarfile.TarInfo(name)
                    info.size = len(contents)
                    archive.addfile(info, io.BytesIO(contents))
            return data.getvalue().rstrip(b"\0") + bytes(1536)

    def zstd(data):
        return subprocess.run(["zstd", "-c"], input=data, stdout=subprocess.PIPE, check=True).stdout

    contents = [log, b"# at 4\nDELIMITER /*!*/;\n", b"./bin.000001\n", tar(("d" * 120 + "/bin.000001", log)),
                tar(("bin.000002", log), ("b.index", b"bin.000001\n"), ("bin.000001.gz", gzip.compress(log, mtime=0)))]
    for data in contents:
        for compress in (bytes, lambda plain: gzip.compress(plain, mtime=0), bz2.compress,
                         lambda plain: lzma.compress(plain, preset=0), zstd):
            yield compress(data)
            yield compress(data) * 2


def decrypt_seeds():
    """The size of a key file, that file, and logs."""
    for name in "plugin", "component", "cbc":
        keys, log = ((TESTDATA / "encrypted" / f"{name}.{suffix}").read_bytes() for suffix in ("keys", "bin"))
        for logs in log[:900], log[:SIZE], log + log[:600]:
            yield struct.pack("<H", len(keys)) + keys + logs


def seeds(target, paths):
    def read(*suffixes):
        return (path.read_bytes() for path in paths if path.suffix in suffixes)

    logs = [data for data in (path.read_bytes() for path in paths) if data.startswith(b"\xfebin")]
    if target == "events":
        return with_choices((seed for log in logs for seed in log_seeds(log)), 64)
    if target == "text":
        return with_choices((seed for text in read(".txt") for seed in text_seeds(text)), 64)
    if target == "ddl":
        return with_choices((run for sql in read(".sql") for run in runs(re.split(rb"(?<=;\n)", sql))), 32)
    if target == "keyring":
        return read(".keys")
    if target == "decrypt":
        return decrypt_seeds()
    return json_seeds() if target == "json" else input_seeds(logs[0][:300])


def main(target, folder, *more):
    paths = [path for path in (*sorted(TESTDATA.rglob("*")), *map(Path, more)) if path.is_file()]
    Path(folder).mkdir(parents=True, exist_ok=True)
    for seed in seeds(target, paths):
        Path(folder, hashlib.sha1(seed).hexdigest()).write_bytes(seed)


if __name__ == "__main__":
    main(*sys.argv[1:])
