#!/usr/bin/env python3
"""A first run, and command lines that come from mysqlbinlog."""
import os
import pty
import subprocess
import unittest

from harness import PROGRAM, TESTDATA, TIMEOUT, TestCase, convert, run

LOG = TESTDATA / "mariadb" / "statements.bin"


class Habits(TestCase):
    def test_no_arguments_on_a_terminal(self):
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        self.addCleanup(os.close, theirs)
        done = subprocess.run([PROGRAM], stdin=theirs, capture_output=True, timeout=TIMEOUT)
        self.assertEqual(done.returncode, 2)
        self.assertRegex(done.stderr, rb"(?s)\AUsage: .*-f list.*--help")

    def test_options_that_mean_the_same_or_nothing(self):
        path = self.folder / "out"
        for words in (["--result-file", path], [f"--result_file={path}"], ["-r", path], [f"-cr{path}"]):
            convert("--no-defaults", LOG, *words, "--skip-gtids=true", "--open-files-limit", "9")
            self.assertEqual(path.read_bytes(), convert(LOG))
            path.unlink()
        self.assertEqual(convert("--stop_position=373", LOG), convert("--stop-position=373", LOG))

    def test_other_options_get_what_to_type(self):
        for word, advice in [
                ("--flashback", "--undo"), ("-vv", "--format=diff"), ("--base64-output=DECODE-ROWS", "--format=diff"),
                ("--read-from-remote-server", "binlogconv-relay"), ("--ssl-mode=DISABLED", "reads only files"),
                ("--skip-gtids=false", "takes no value"), ("--result-file", "needs a value"),
                ("--strat-position=4", "nearest is --start-position"), ("--tables=t", "nearest is --table"),
                ("--stop", "starts .*--stop-datetime"), ("--zzz", "unknown\n")]:
            self.assert_stops(advice, LOG, word, status=2)

    def test_a_password_is_not_repeated(self):
        for word in "-psecret", "--password=secret", "--pasword=secret":
            self.assertNotIn(b"secret", self.assert_stops("option '-(p|-pass?word)' is", word, status=2).stderr)

    def test_keywords_ignore_case(self):
        self.assertEqual(convert("-f", "JSON", "--operation=Insert", LOG),
                         convert("-f", "json", "--operation=insert", LOG))

    def test_a_file_name_does_not_choose_the_format(self):
        path = self.folder / "x.sql"
        self.assertIn(b"osp, which mysql rejects; add -f sql", run("-o", path, LOG).stderr)
        self.assertEqual(path.read_bytes(), convert(LOG))
        for option in "-fosp", "-fsql", "-q":
            self.assertEqual(run(option, "-o", path, LOG).stderr, b"")

    def test_disable_log_bin_is_set_first_and_taken_back(self):
        self.assertRegex(convert("-D", LOG), rb"(?s)\ASET [^\n]*sql_log_bin=0\n;\n.*\nSET sql_log_bin=[^\n]*\n;\n\Z")


if __name__ == "__main__":
    unittest.main()
