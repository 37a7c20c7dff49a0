"""--output-dir: one whole file for each log, and a second run that does only what is missing."""
import gzip
import os
import random
import resource
import shutil
import signal
import stat
import subprocess
import time
import unittest

from harness import PROGRAM, SOURCE, TESTDATA, TIMEOUT, Log, TestCase, convert, environment, run
from test_archives import series, tar

RECORD = ".binlogconv.done"


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def outputs(folder):
    return {name: data for name, data in contents(folder).items() if name != RECORD}


def changes_of(script):
    return [line for line in script.splitlines() if line.startswith(b"DROP")]


def growing_series(count, transactions):
    """Each log adds a column, so that its rows need the DDL of all earlier ones."""
    for number in range(1, count + 1):
        log = Log().query(f"ALTER TABLE t ADD c{number} INT" if number > 1 else "CREATE TABLE t (c1 INT)")
        for row in range(transactions):
            log.begin().table_map("t", "i" * number).insert(*[[row] * number] * 20).commit()
        yield f"bin.{number:06}", log.rotate(f"bin.{number + 1:06}")


class OutputDir(TestCase):
    def setUp(self):
        super().setUp()
        self.logs, self.out = self.folder / "logs", self.folder / "out"
        self.addCleanup(os.umask, os.umask(0o022))

    def write_logs(self, logs):
        return [self.write("logs/" + name, data) for name, data in logs]

    def rerun(self, *arguments, **options):
        """Checks the outputs against a run in an empty directory, and gives the numbers of the logs redone."""
        arguments = arguments or (self.logs,)
        for path in self.out.glob("*"):
            os.utime(path, (0, 0))
        run("-O", self.out, *arguments, **options)
        clean = self.folder / "clean"
        run("-O", clean, *arguments, **options)
        for name, data in outputs(clean).items():
            self.assertEqual((self.out / name).read_bytes(), data, name)
        shutil.rmtree(clean)
        return sorted(int(path.name.split(".")[1]) for path in self.out.glob("bin*") if path.stat().st_mtime > 0)

    def test_each_script_stands_alone(self):
        first, middle, _ = self.write_logs(series())
        self.assertEqual(convert("--format=sql", "-O", self.out, self.logs), b"")
        self.assertEqual(sorted(outputs(self.out)), ["bin.000001.sql", "bin.000002.sql", "bin.000003.sql"])
        self.assertEqual(outputs(self.out)["bin.000001.sql"], convert("--format=sql", first))
        alone = convert("--format=sql", f"--start-position={first.stat().st_size}", first, middle)
        self.assertIn(b"UPDATE `shop`.", alone)
        self.assertEqual(outputs(self.out)["bin.000002.sql"], alone)

    def test_only_what_is_missing_or_spoilt_is_done(self):
        self.write_logs(growing_series(4, 2))
        self.assertEqual(self.rerun(), [1, 2, 3, 4])
        self.assertEqual(self.rerun("--jobs=3", "--quiet", self.logs), [])
        (self.out / "bin.000002.osp").unlink()
        spoilt = self.out / "bin.000004.osp"
        spoilt.write_bytes(spoilt.read_bytes().replace(b"c4", b"c5"))
        self.assertEqual(self.rerun(), [2, 4])
        self.assertIn(b"`c4`", spoilt.read_bytes())
        self.write_logs(list(growing_series(5, 2))[4:])
        self.assertEqual(self.rerun(), [5])

    def test_a_changed_log_spoils_its_output_and_the_later_ones(self):
        paths = self.write_logs(growing_series(3, 0))
        self.rerun()
        before = paths[1].stat()
        paths[1].write_bytes(bytes(Log().query("ALTER TABLE t ADD x2 INT").rotate("bin.000003")))
        os.utime(paths[1], ns=(before.st_atime_ns, before.st_mtime_ns))
        self.assertEqual(paths[1].stat().st_size, before.st_size)
        self.assertEqual(self.rerun(), [2, 3])

    def test_other_options_schemas_and_zones_spoil_all(self):
        paths = self.write_logs(series()[1:])
        schema = self.write("schema.sql", (TESTDATA / "mysql84/schema.sql").read_bytes())
        self.rerun()
        for options in (["--annotate"], ["--table=shop.orders"], ["--table=shop.customers"], ["--schema", schema]):
            self.assertEqual(self.rerun(*options, self.logs), [2, 3])
            self.assertEqual(self.rerun(*options, self.logs), [])
        schema.write_bytes(schema.read_bytes().replace(b"`total`", b"`price`"))
        self.assertEqual(self.rerun("--schema", schema, self.logs), [2, 3])
        for zone in ("UTC", "XXX-3"):
            self.assertEqual(self.rerun("--start-datetime=2037-02-12 15:00:00", self.logs, env={"TZ": zone}), [2, 3])
        self.rerun("--stop-position=4", *paths)
        self.assertEqual(self.rerun("--stop-position=4", paths[0]), [2])

    def changes(self):
        return [changes_of(data) for _, data in sorted(outputs(self.out).items())]

    def test_scripts_in_order_are_the_one_script_under_any_selection(self):
        logs = [(f"bin.{n:06}", Log().query(f"DROP TABLE a{n}").query(f"DROP TABLE b{n}")) for n in (1, 2, 3, 4)]
        self.write_logs((name, log.rotate(f"bin.{n:06}")) for n, (name, log) in enumerate(logs, 2))
        middle = Log().query("DROP TABLE a2").position
        archive = self.write("logs.tgz", gzip.compress(tar((path.name, path.read_bytes())
                                                           for path in sorted(self.logs.iterdir()))))
        for source in (self.logs, archive):
            for option, counts in (("--stop-before=b2", [2, 1]), ("--skip=b3", [2, 2, 1, 2]),
                                   (f"--stop-position=bin.000002:{middle}", [2, 1]),
                                   (f"--start-position=bin.000002:{middle}", [0, 1, 2, 2])):
                run("-O", self.out, source)
                run("-O", self.out, option, source)
                self.assertEqual(sorted(outputs(self.out)), [name + ".osp" for name, _ in logs[:len(counts)]])
                self.assertEqual([len(script) for script in self.changes()], counts, option)
                self.assertEqual(sum(self.changes(), []), changes_of(convert(option, source)))
        self.assertEqual(changes_of((self.out / ".past-stop/bin.000004.osp").read_bytes()),
                         [b"DROP TABLE a4", b"DROP TABLE b4"])

    def test_a_stop_leaves_no_output_of_a_later_input_and_all_of_other_logs(self):
        paths = [self.write(name, Log().query(f"DROP TABLE {name}").stop()) for name in ("x", "y", "z")]
        run("-O", self.out, "--allow=gaps", *paths)
        run("-O", self.out, "--stop-before=TABLE x", *paths[:2])
        self.assertEqual(sorted(outputs(self.out)), ["x.osp", "z.osp"])

    def test_after_a_purge_a_script_keeps_its_names(self):
        paths = self.write_logs(growing_series(3, 2))
        run("-O", self.out, self.logs)
        readable = outputs(self.out)
        paths[0].unlink()
        run("-O", self.out, self.logs)
        paths[1].touch()
        self.assertIn(b"stays as it is", run("-O", self.out, self.logs).stderr)
        self.assert_stops("column names that the run no longer knows", "-O", self.out, "--annotate", self.logs)
        self.assertEqual(outputs(self.out), readable)
        schema = self.write("schema.sql", "CREATE TABLE d.t (c1 INT);")
        self.assertEqual(self.rerun("--annotate", "--schema", schema, self.logs), [2, 3])

    def test_a_script_without_names_grows_with_its_log_after_a_purge(self):
        first, log = Log().rotate("bin.000002"), Log(in_use=True).begin().table_map("t", "i").insert([1]).commit()
        paths = self.write_logs([("bin.000001", first), ("bin.000002", log)])
        self.rerun()
        paths[0].unlink()
        paths[1].write_bytes(bytes(log.begin().table_map("t", "i").insert([2]).commit()))
        self.assertEqual(self.rerun(), [2])

    def test_a_shorter_copy_of_a_log_does_not_shorten_its_script(self):
        log = Log(in_use=True).query("DROP TABLE a")
        short = bytes(log)
        self.write_logs([("bin.000001", log.query("DROP TABLE b"))])
        run("-O", self.out, self.logs)
        self.write_logs([("bin.000001", short)])
        self.assert_stops("made from a longer copy", "-O", self.out, self.logs)
        self.assertEqual(self.changes(), [[b"DROP TABLE a", b"DROP TABLE b"]])
        (self.out / "bin.000001.osp").unlink()
        self.assertEqual(self.rerun(), [1])

    def test_a_record_of_the_first_format_is_read(self):
        self.write_logs(series())
        self.rerun()
        record = self.out / RECORD
        record.write_text("".join("binlogconv-done 1 " + " ".join(line.split()[2:5]) + "\n"
                                  for line in record.read_text().splitlines()))
        self.assertEqual(self.rerun(), [])

    def test_later_ddl_that_outdates_a_dump_spoils_earlier_outputs(self):
        dump = self.write("dump.sql",
                          "USE d;\nCREATE TABLE t (a INT, b INT);\n-- Dump completed on 2030-01-01  0:00:00\n")
        self.write("logs/bin.000001", Log().begin().table_map("t", "ii").insert([1, 2]).commit().rotate("bin.000002"))
        self.rerun("--schema", dump, self.logs)
        self.write("logs/bin.000002", Log().query("ALTER TABLE t MODIFY a INT FIRST").stop())
        self.assertEqual(self.rerun("--schema", dump, self.logs), [1, 2])

    def test_a_record_of_another_version_or_a_torn_one_only_costs_work(self):
        self.write_logs(series())
        self.rerun()
        record = self.out / RECORD
        record.write_bytes(record.read_bytes().replace(b"done 2 ", b"done 3 ", 1)[:-5])
        self.assertEqual(self.rerun(), [1, 3])
        self.assertEqual(self.rerun(), [])

    def test_a_pipe_is_never_taken_for_the_last_one(self):
        for table in ("one", "two"):
            run("-O", self.out, stdin=bytes(Log().query(f"DROP TABLE {table}").stop()))
            self.assertIn(table.encode(), outputs(self.out)["input.000001.osp"])

    def test_each_log_of_one_text_gets_a_file(self):
        parts = [TESTDATA / flavor / "statements.txt" for flavor in ("mysql57", "mysql84")]
        run("--allow=gaps", "-O", self.out, self.write("all.txt", b"".join(part.read_bytes() for part in parts)))
        self.assertEqual(sorted(outputs(self.out)), ["all.txt.osp", "all.txt~x000002.osp"])
        for name, part in zip(sorted(outputs(self.out)), parts):
            self.assertEqual(outputs(self.out)[name].partition(b"CREATE")[2], convert(part).partition(b"CREATE")[2])
            self.assertIn(b"CREATE TABLE", outputs(self.out)[name])

    def test_a_branch_prepared_in_a_finished_log_carries_over(self):
        xid = "X'61',X'',1"
        first = Log().query(f"XA START {xid}").query("INSERT INTO t VALUES (7)").query(f"XA END {xid}")
        first.event(38, b"\0\1\0\0\0\1\0\0\0\0\0\0\0a").rotate("bin.000002")
        self.write_logs([("bin.000001", first), ("bin.000002", Log().query(f"XA COMMIT {xid}").stop())])
        self.rerun()
        (self.out / "bin.000002.osp").unlink()
        self.assertEqual(self.rerun(), [2])
        self.assertIn(b"VALUES (7)", outputs(self.out)["bin.000002.osp"])

    def test_names_stay_inside_and_apart(self):
        log = bytes(Log().query("DROP TABLE t").stop())
        names = ["../../up", "/etc/up", "a/.hidden", "a/-x", "new\nline", "é" * 300, "b/..", RECORD]
        run("--allow=gaps", "-O", self.out, stdin=tar([(name, log) for name in names]))
        self.assertEqual(os.listdir(self.folder), ["out"])
        self.assertEqual(len(outputs(self.out)), len(names))
        for name in outputs(self.out):
            self.assertRegex(name, r"\A[^-.\n][^\n]*\.osp\Z")

    def test_links_are_not_followed_and_inputs_are_not_replaced(self):
        self.write_logs(series()[:1])
        victim = self.write("victim", "precious")
        self.out.mkdir()
        (self.out / "bin.000001.osp").symlink_to(victim)
        run("-O", self.out, self.logs)
        self.assertEqual(victim.read_text(), "precious")
        text = self.write("out/bin.000001.sql", (TESTDATA / "statements.txt").read_bytes())
        self.assert_stops("would replace a binary log", "--format=sql", "-O", self.out, self.logs)
        self.assertEqual(text.read_bytes(), (TESTDATA / "statements.txt").read_bytes())

    def test_outputs_are_no_more_readable_than_inputs(self):
        first, middle, last = series()
        for path, mode in zip(self.write_logs([first, middle, ("rest.tar", tar([last]))]), (0o666, 0o400, 0o640)):
            path.chmod(mode)
        run("-O", self.out, self.logs)
        modes = [stat.S_IMODE(path.stat().st_mode) for path in sorted(self.out.glob("bin*"))]
        self.assertEqual(modes, [0o644, 0o600, 0o640])

    def test_a_damaged_log_gets_no_output(self):
        first, middle, _ = series()
        self.write_logs([first, ("bin.000002.gz", gzip.compress(middle[1])[:-8] + bytes(8))])
        self.assert_stops("damaged", "-O", self.out, self.logs / first[0], self.logs / "bin.000002.gz")
        self.assertEqual(list(outputs(self.out)), ["bin.000001.osp"])

    def test_a_full_disk(self):
        self.write_logs(growing_series(6, 10))
        run("-O", self.folder / "whole", self.logs)
        limit = (self.folder / "whole/bin.000003.osp").stat().st_size
        self.assert_stops(r"bin\.000004\.osp: cannot write", "-O", self.out, self.logs,
                          preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)))
        self.assertEqual(len(outputs(self.out)), 3)
        self.assertEqual(self.rerun(), [4, 5, 6])

    def test_killed_at_random_times(self):
        self.write_logs(growing_series(12, 400))
        started = time.monotonic()
        run("-O", self.folder / "whole", self.logs)
        duration, expected, delays = time.monotonic() - started, contents(self.folder / "whole"), random.Random(4)
        for turn in range(20):
            with subprocess.Popen([PROGRAM, "-O", self.out, self.logs], env=environment()) as process:
                time.sleep(delays.uniform(0, duration))
                process.kill()
            for path in self.out.glob("bin*"):
                self.assertEqual(path.read_bytes(), expected[path.name])
            if turn % 2:
                run("-O", self.out, self.logs)
                self.assertEqual(contents(self.out), expected)
                shutil.rmtree(self.out)

    def test_slices_under_gnu_parallel_equal_one_run(self):
        self.require("parallel")
        section = (SOURCE / "docs/recipes.md").read_text().partition("## Convert an archive in slices")[2]
        recipe = section.split("```")[1].removeprefix("sh").replace("-l 100", "-l 2")
        for logs in (series(), growing_series(7, 2)):
            self.write_logs(logs)
            run("-s", self.write("schema.sql", "CREATE DATABASE d;\n"), "-O", self.folder / "whole", self.logs)
            subprocess.run(["bash", "-ec", recipe], cwd=self.folder, check=True, timeout=TIMEOUT,
                           env=environment(PATH=f"{PROGRAM.parent}:{os.environ['PATH']}", HOME=str(self.folder)))
            self.assertEqual(outputs(self.out), outputs(self.folder / "whole"))

    def test_what_a_killed_run_left_is_removed(self):
        self.write_logs(series())
        leftover = self.write("out/.binlogconv-123-0123456789abcdef", "half")
        run("-O", self.out, self.logs)
        self.assertFalse(leftover.exists())

    def test_signals_leave_no_temporary_file(self):
        """The draft made here stands for one on a file system that has no nameless files."""
        for number in (signal.SIGINT, signal.SIGTERM):
            for option in (f"--output-dir={self.out}", f"--output={self.out}/all"):
                self.out.mkdir(exist_ok=True)
                with subprocess.Popen([PROGRAM, "--progress", option], stdin=subprocess.PIPE, stderr=subprocess.PIPE,
                                      preexec_fn=lambda: signal.signal(number, signal.SIG_DFL), bufsize=0) as process:
                    process.stdin.write(series()[0][1])
                    self.assertEqual(process.stderr.read(1), b"\r")
                    self.write(f"out/.binlogconv-{process.pid}-0123456789abcdef", "half")
                    process.send_signal(number)
                    self.assertEqual(process.wait(TIMEOUT), -number)
                self.assertEqual(outputs(self.out), {})


if __name__ == "__main__":
    unittest.main()
