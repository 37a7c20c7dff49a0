"""Directories, indexes, compressed files, tars and pipes: they convert as their plain logs do, or stop the run."""
import bz2
import fcntl
import gzip
import io
import itertools
import lzma
import os
import random
import select
import struct
import subprocess
import tarfile
import termios
import time
import unittest
import zlib

from harness import PROGRAM, TESTDATA, TIMEOUT, Log, TestCase, convert, run

FLAVORS = ("mysql57", "mysql84", "mariadb")


def zstd(data, *options):
    return subprocess.run(["zstd", "-q", *options], input=data, stdout=subprocess.PIPE, check=True).stdout


COMPRESSORS = {"gz": gzip.compress, "zst": zstd, "xz": lambda data: lzma.compress(data, preset=1), "bz2": bz2.compress}


def tar(members, style=tarfile.GNU_FORMAT):
    """`members` is a list of names with their contents."""
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w", format=style) as archive:
        for name, data in members:
            info = tarfile.TarInfo(name)
            info.size = len(data)
            archive.addfile(info, io.BytesIO(data))
    return packed.getvalue()


def series(flavor="mysql84"):
    return [(path.name, path.read_bytes()) for path in sorted((TESTDATA / flavor / "series").glob("bin.0*"))]


def plain_script(flavor="mysql84"):
    return convert(*sorted((TESTDATA / flavor / "series").glob("bin.0*")))


def flipped(data, bit):
    return data[:bit // 8] + bytes([data[bit // 8] ^ 1 << bit % 8]) + data[bit // 8 + 1:]


def large_log(transactions=3000):
    """Several megabytes, so that a thread reads ahead and workers format."""
    noise = random.Random(1)
    log = Log().query("CREATE TABLE t (id INT, note LONGBLOB)")
    for number in range(transactions):
        log.begin().table_map("t", "ib").insert([number, noise.randbytes(500).hex()]).commit()
    return log


class Archives(TestCase):
    def test_a_mix_of_all_kinds_gives_the_plain_script(self):
        kinds = {"": bytes, **{"." + suffix: compress for suffix, compress in COMPRESSORS.items()}}
        for flavor in FLAVORS:
            expected = plain_script(flavor)
            self.assertIn(b"UPDATE `shop`.", expected)
            for turn in range(len(kinds)):
                (first, middle, last), suffixes = series(flavor), (list(kinds) * 2)[turn:]
                folder = f"{flavor}-{turn}"
                self.write(f"{folder}/{first[0]}{suffixes[0]}", kinds[suffixes[0]](first[1]))
                self.write(f"{folder}/all.tar{suffixes[1]}", kinds[suffixes[1]](tar([middle])))
                self.write(f"{folder}/{last[0]}{suffixes[2]}", kinds[suffixes[2]](last[1]))
                self.assertEqual(convert(self.folder / folder), expected)

    def test_content_decides_and_not_the_name(self):
        text = (TESTDATA / "statements.txt").read_bytes()
        for compress in (bytes, *COMPRESSORS.values()):
            path = self.write("x.tar.gz", compress(text))
            self.assertEqual(convert(path), (TESTDATA / "statements.osp").read_bytes())

    def test_a_tar_is_read_in_log_order_from_a_file_and_a_pipe(self):
        expected = plain_script()
        for order, compress in itertools.product(itertools.permutations(series()), (bytes, gzip.compress)):
            members = [("logs/" + "long" * 40 + "/" + name, data) for name, data in order]
            packed = compress(tar([("README", b"hello\n"), *members], tarfile.PAX_FORMAT))
            self.assertEqual(convert(self.write("logs.tar", packed)), expected)
            self.assertEqual(convert(stdin=packed), expected)

    def test_the_later_copy_in_a_tar_counts(self):
        logs = series()
        self.assertEqual(convert(stdin=tar([*logs[:2], (logs[2][0], logs[2][1][:300]), logs[2]])), plain_script())

    def test_numbers_go_by_value(self):
        self.write("bin.1000000", Log().query("DROP TABLE second").stop())
        self.write("bin.999999", Log().query("DROP TABLE first").rotate("bin.1000000"))
        self.assertRegex(convert(self.folder), b"(?s)first.*second")

    def test_other_files_get_one_note_and_the_index_is_not_read_again(self):
        for name, data in series():
            self.write(name, data)
        self.write("bin.index", (TESTDATA / "mysql84/series/bin.index").read_bytes())
        others = {"dump.sql.gz": gzip.compress((TESTDATA / "mysql84/series-dump.sql").read_bytes()),
                  "aria_log.00000001": bytes(3000), "site.tar": tar([("a", b"b")]), "shop/t.ibd": b"x", "empty": b""}
        for name, data in others.items():
            self.write(name, data)
        os.mkfifo(self.folder / "fifo")
        done = run(self.folder)
        self.assertEqual(done.stdout, plain_script())
        self.assertRegex(done.stderr.decode(), rf"\A.*passed over {len(others) + 1} files .* such as aria_log.*\n\Z")

    def test_a_glob_takes_each_log_once(self):
        logs = [self.write(name, data) for name, data in series("mariadb")]
        index = self.write("bin.index", "./bin.000009\n" + "".join(f"/gone/{log.name}\n" for log in logs))
        self.write("bin.000001.idx", b"\xfe\xfe\x0c\x01\x01" + bytes(4091))
        self.write("bin.state", "0-1-9\n1-1-2\n")
        done = run(*sorted(self.folder.glob("bin.*")))
        self.assertEqual((done.stdout, done.stderr), (convert(*logs), b""))
        self.assert_stops("bin.000009, which is missing", logs[0], index)

    def test_an_index_as_editors_save_it(self):
        text = "".join(f"./{self.write(name, data).name}\n" for name, data in series())
        for saved in ["\ufeff" + text, "\n" + text.replace("\n", " \t\r\n\r\n"), text.rstrip(),
                      text.encode("utf-16"), ("\ufeff" + text).encode("utf-16-be")]:
            self.assertEqual(convert(self.write("bin.index", saved)), plain_script())

    def test_saved_text_is_found_in_a_directory_and_is_no_index(self):
        text = (TESTDATA / "mysql84/rows.txt").read_text()
        for saved in ["$ mysqlbinlog -v log/bin.000001\n" + text, "\ufeff" + text, text.encode("utf-16")]:
            for path in self.write("pasted", saved), self.folder:
                self.assertEqual(convert(path), convert(TESTDATA / "mysql84/rows.bin"))

    def test_xz_may_have_padding_between_its_streams(self):
        log = series()[0][1]
        first, second = lzma.compress(log[:500]), lzma.compress(log[500:])
        self.assertEqual(convert(stdin=first + bytes(8) + second + bytes(4)), convert(stdin=log))
        self.assert_stops("xz data is damaged", stdin=first + bytes(7) + second)

    def test_a_log_that_innodb_keeps_is_named(self):
        self.write("binlog-000000.ibb", struct.pack("<4I", 0x010DFEFE, 14, 1, 0) + bytes(5000))
        self.assert_stops("InnoDB format of MariaDB 12", self.folder)

    def test_an_index_finds_its_logs_beside_it(self):
        for name, data in series():
            self.write(name + ".gz", gzip.compress(data))
        index = self.write("list", "/gone/bin.000001\n./bin.000002\r\n.\\bin.000003\n")
        self.assertEqual(convert(index), plain_script())
        (self.folder / "bin.000003.gz").unlink()
        self.assert_stops(r"list:3: .*bin\.000003, which is missing", index)

    def test_members_and_padding(self):
        log = series()[0][1]
        for compress in COMPRESSORS.values():
            packed = compress(log[:2]) + compress(b"") + compress(log[2:]) + bytes(100)
            self.assertEqual(convert(stdin=packed), convert(stdin=log))

    def test_the_depth_limit(self):
        log = series()[0][1]
        deepest = gzip.compress(tar([("bin.000001.gz", gzip.compress(log))]))
        self.assertEqual(convert(stdin=deepest), convert(stdin=log))
        for deeper in (gzip.compress(deepest), tar([("inner", deepest)])):
            self.assert_stops("nested more than 3 deep", stdin=deeper)

    def test_the_window_limit(self):
        self.assert_stops("window over the limit", stdin=zstd(series()[0][1], "--long=30"))

    def test_jobs_do_not_change_a_byte(self):
        log = bytes(large_log().stop())
        expected = convert("--jobs=1", stdin=log)
        self.assertEqual(expected.count(b"INSERT INTO"), 3000)
        for data, jobs in itertools.product((log, gzip.compress(log, 1), zstd(tar([("a", log)]))), (1, 2, 7)):
            self.assertEqual(convert(f"--jobs={jobs}", self.write("log", data)), expected)
            self.assertEqual(convert(f"--jobs={jobs}", stdin=data), expected)


class Damage(TestCase):
    def test_a_missing_middle_log(self):
        first, _, last = series()
        self.assert_stops("bin.000002 is missing", stdin=tar([first, last]))
        self.assert_stops("bin.000002 is missing", self.write(*first).parent, self.write(*last))

    def test_swapped_logs(self):
        first, middle, last = series()
        self.assert_stops("bin.000002 is missing", *(self.write(*log) for log in (first, last, middle)))
        self.write(middle[0], last[1])
        self.write(last[0], middle[1])
        self.assert_stops("bin.000002: .*which the earlier logs lack", self.folder)

    def assert_flips_are_caught(self, name, packed, bits, *arguments):
        """Either the run names the file, or the flip has changed nothing."""
        self.write(name, packed)
        expected = convert(*arguments, self.folder)
        for bit in bits:
            self.write(name, flipped(packed, bit))
            done = run(*arguments, self.folder, status=(0, 1))
            if done.returncode == 0:
                self.assertEqual(done.stdout, expected, bit)
            else:
                self.assertIn(name.encode(), done.stderr, bit)

    def test_flipped_bits_of_gzip_text(self):
        """Text has no checksums of its own, and as the last log its absence would leave no gap."""
        self.write("bin.000001.txt", (TESTDATA / "statements.txt").read_bytes())
        packed = gzip.compress((TESTDATA / "statements.txt").read_bytes(), mtime=0)
        end = len(packed) * 8
        # A bit of each byte of the magic, method and trailer, every flag, and a sample of the data.
        bits = [0, 9, 18, *range(24, 32), *random.Random(2).sample(range(80, end - 64), 40), *range(end - 64, end, 9)]
        self.assert_flips_are_caught("bin.000002.txt.gz", packed, bits)

    def test_flipped_bits_of_the_other_compressors_and_of_a_tar(self):
        first, middle, last = series()
        self.write(*first)
        for suffix, compress in COMPRESSORS.items():
            packed = compress(tar([middle, last]))
            bits = random.Random(3).sample(range(48, len(packed) * 8), 15)
            self.assert_flips_are_caught("rest.tar", packed, bits)

    def test_a_stop_does_not_hide_damage_before_it(self):
        text = (TESTDATA / "statements.txt").read_bytes()
        packed = gzip.compress(text + b"# padding\n" * 100000, 0).replace(b"'xxx'", b"'xyx'", 1)
        self.assert_stops("gzip data is damaged", "--stop-position=487", self.write("a.gz", packed))

    def test_cuts_and_garbage(self):
        text = (TESTDATA / "statements.txt").read_bytes()
        for suffix, compress in COMPRESSORS.items():
            packed = compress(text)
            for broken in (packed[:7], packed[:len(packed) // 2], packed[:-1], packed + packed[:3], packed + b"junk",
                           packed + flipped(packed, 1), packed + bytes(9) + packed):
                self.assert_stops(rf"a\.{suffix}: the \w+ data is", self.write(f"a.{suffix}", broken))

    def test_a_broken_tar(self):
        first, middle, _ = series()
        packed = tar([first, middle])
        second = 512 + -(-len(first[1]) // 512) * 512
        for broken in (packed[:700], packed[:second], packed[:second + 100], flipped(packed, (second + 3) * 8),
                       flipped(packed, 258 * 8), packed[:second] + bytes(512) + packed[second + 512:], packed * 2):
            self.assert_stops("a.tar: the tar is cut short or damaged", self.write("a.tar", broken))
            self.assert_stops("standard input: the tar is cut short or damaged", stdin=broken)

    def test_no_log_at_all(self):
        self.assert_stops("holds no log", self.folder)
        self.assert_stops("holds no log", stdin=tar([("a", b"b")]))
        self.assert_stops("standard input", stdin=bytes(2048))

    def test_a_missing_name_stops_the_run_before_any_output(self):
        done = self.assert_stops("absent: cannot open", TESTDATA / "statements.txt", self.folder / "absent")
        self.assertEqual(done.stdout, b"")


class Pipes(TestCase):
    def start(self, *arguments):
        process = subprocess.Popen([PROGRAM, *arguments], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                   stderr=subprocess.PIPE, bufsize=0)
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def read_until(self, process, word):
        output = b""
        while word not in output:
            self.assertTrue(select.select([process.stdout], [], [], TIMEOUT)[0], "the output was held back")
            block = process.stdout.read(1 << 20)
            self.assertTrue(block, "the run ended")
            output = output[-len(word):] + block

    @staticmethod
    def unfinished_gzip(data):
        compressor = zlib.compressobj(1, wbits=31)
        return compressor.compress(data) + compressor.flush(zlib.Z_SYNC_FLUSH)

    @staticmethod
    def repetitive_log():
        """Its gzip fits a pipe, and is long enough for a thread to read it."""
        return Log(in_use=True).query("DROP TABLE t /* " + "x" * (2 << 20) + " */")

    def test_a_live_pipe_is_not_held_back(self):
        small, large = (bytes(log.query("DROP TABLE last")) for log in (Log(in_use=True), self.repetitive_log()))
        for data in (small, self.unfinished_gzip(small), self.unfinished_gzip(large)):
            process = self.start("--jobs=2")
            process.stdin.write(data)
            self.read_until(process, b"DROP TABLE last")

    def test_a_failure_does_not_wait_for_an_idle_pipe(self):
        log = bytes(self.repetitive_log().query("DROP TABLE last"))
        process = self.start("--jobs=2", "--output", self.folder / "out")
        process.stdin.write(self.unfinished_gzip(flipped(log, len(log) * 8 - 50)))
        self.assertEqual(process.wait(TIMEOUT), 1)

    def test_a_gzip_header_may_arrive_byte_by_byte(self):
        log = series()[0][1]
        header = b"\x1f\x8b\x08\x1e" + bytes(6) + b"\x03\x00abc" + b"name\0" + b"comment\0"
        packed = header + struct.pack("<H", zlib.crc32(header) & 0xffff) + gzip.compress(log)[10:]
        process = self.start()
        for piece in [packed[at:at + 1] for at in range(60)] + [packed[60:-12]] + [bytes([b]) for b in packed[-12:]]:
            process.stdin.write(piece)
            while process.poll() is None and fcntl.ioctl(process.stdin, termios.FIONREAD, bytes(4)) != bytes(4):
                time.sleep(0.001)
        self.assertEqual(process.communicate(timeout=TIMEOUT)[0], convert(stdin=log))
        self.assertEqual(process.returncode, 0)

    def test_a_file_that_shrinks(self):
        path = self.write("bin.000001", large_log(8000).stop())
        process = self.start("--jobs=1", path)
        self.read_until(process, b"INSERT")
        os.truncate(path, 4)
        self.assertIn(b"the file shrank", process.communicate(timeout=TIMEOUT)[1])
        self.assertEqual(process.returncode, 1)


if __name__ == "__main__":
    unittest.main()
