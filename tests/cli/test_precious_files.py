#!/usr/bin/env python3
"""No output replaces a log, a dump, an input or another output, and each output's name is synced."""
import gzip
import os
import re
import subprocess
import unittest

from harness import PROGRAM, TESTDATA, TestCase, convert, environment, run
from test_archives import series, tar


class PreciousFiles(TestCase):
    def setUp(self):
        super().setUp()
        for name, data in series():
            self.write("logs/" + name, data)
        self.write("logs/bin.index", "".join(f"./{name}\n" for name, _ in series()))

    def files(self):
        return {path: path.read_bytes() for path in self.folder.rglob("*") if path.is_file()}

    def refuses(self, cause, command):
        before = self.files()
        done = subprocess.run(["bash", "-c", f"'{PROGRAM}' {command}"], cwd=self.folder, env=environment(),
                              stdin=subprocess.DEVNULL, capture_output=True, text=True)
        self.assertRegex(done.stderr, cause, command)
        self.assertEqual(done.returncode, 2, command)
        self.assertEqual(self.files(), before, command)

    def test_logs_in_any_form(self):
        self.write("log.gz", gzip.compress(series()[0][1]))
        self.write("logs.tar", tar(series()))
        self.write("log.txt", (TESTDATA / "statements.txt").read_bytes())
        (self.folder / "link").symlink_to("logs/bin.000002")
        self.refuses("bin.000001: the output would replace a binary log", "-o logs/bin.0*")
        for victim in ("logs/bin.000002", "logs/bin.index", "log.gz", "logs.tar", "log.txt", "link"):
            self.refuses("would replace a binary log", f"-o {victim} logs/bin.000001")
        self.refuses("--save-schema would replace a binary log", "--save-schema=logs/bin.000003 logs/bin.000001")
        self.refuses("would be written into a binary log", "logs >> logs/bin.000003")

    def test_inputs_that_do_not_look_like_logs(self):
        self.write("part.txt", "SET TIMESTAMP=1/*!*/;\n")
        self.write("logs/bin.000002", "damaged")
        for command in ("-o part.txt part.txt", "-o part.txt < part.txt", "-o logs/bin.000002 logs/bin.index"):
            self.refuses("would replace an input", command)

    def test_dumps_and_definitions(self):
        for flavor in ("mysql57", "mysql84", "mariadb"):
            dump = (TESTDATA / flavor / "series-dump.sql").read_bytes()
            self.write("dump.sql", dump)
            self.write("dump.sql.gz", gzip.compress(b"Warning: A partial dump\n" + dump))
            for command in ("-s dump.sql --save-schema=dump.sql", "-o dump.sql", "-o dump.sql.gz"):
                self.refuses("would replace a dump", command + " logs")
        self.write("own.sql", "CREATE TABLE d.t (id INT);")
        self.refuses("would replace an input", "-s own.sql --save-schema=own.sql logs")

    def test_the_files_of_a_dump_that_is_a_directory(self):
        self.write("dump/d.t-schema.sql", "CREATE TABLE d.t (id INT);")
        self.refuses("would replace an input", "-s dump -o dump/d.t-schema.sql logs")

    def test_a_saved_schema_and_a_script_can_be_replaced(self):
        for arguments in (["logs/bin.000001"], ["-s", "now.sql", "logs/bin.000002"]):
            run("-fsql", "-o", "out.sql", "--save-schema=now.sql", *arguments, cwd=self.folder)
        self.assertIn(b"UPDATE `shop`.", (self.folder / "out.sql").read_bytes())
        self.refuses("would replace an input", "-s now.sql -o now.sql logs/bin.000003")

    def test_two_outputs_in_one_file(self):
        self.refuses("would go to one file", "-o both --save-schema=logs/../both logs")
        self.write("both", "")
        self.refuses("would go to one file", "--save-schema=both logs > both")
        self.refuses("the record of --output-dir", "-O . --save-schema=.binlogconv.done logs")
        self.assert_stops("would replace the saved schema", "-O.", "--save-schema=bin.000002.osp", "logs",
                          cwd=self.folder)
        run("-o/dev/null", "--save-schema=/dev/null", self.folder / "logs")

    def test_standard_output_by_name(self):
        script = convert("logs", cwd=self.folder)
        for name in ("-", "/dev/stdout", "/dev/fd/1"):
            self.assertEqual(convert("-o", name, "logs", cwd=self.folder), script)
            with self.write("out", "earlier\n").open("ab") as out:
                run("-o", name, "logs", cwd=self.folder, stdout=out)
            self.assertEqual((self.folder / "out").read_bytes(), b"earlier\n" + script)
        self.assertEqual(sorted(os.listdir(self.folder)), ["logs", "out"])

    def test_the_directory_is_synced_after_each_new_name(self):
        self.require("strace")
        if subprocess.run(["strace", "-o/dev/null", "true"]).returncode != 0:
            self.skipTest("this system does not let strace trace")
        (self.folder / "out").mkdir()
        for option in ("-oout/script", "-oout/script", "--save-schema=out/schema", "-Oout"):
            subprocess.run(["strace", "-fyo", "trace", "-e", "trace=/^(rename|link|fsync)", PROGRAM, option, "logs"],
                           cwd=self.folder, env=environment(ASAN_OPTIONS="detect_leaks=0"), capture_output=True,
                           check=True)
            calls = re.findall(r" (\w+)\(.*\bout\b", (self.folder / "trace").read_text())
            self.assertRegex(" ".join(calls), r"(link|rename)\w* fsync$")


if __name__ == "__main__":
    unittest.main()
