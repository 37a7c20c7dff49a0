"""The command line, exit statuses, and where output goes."""
import os
import signal
import subprocess
import unittest

import harness
from harness import TESTDATA, Log

EXAMPLE = TESTDATA / "statements.txt"


class Usage(harness.TestCase):
    def test_help_and_version(self):
        self.assertIn(b"--stop-before=REGEX", harness.convert("--help"))
        self.assertRegex(harness.convert("--version"), rb"\Abinlogconv \d+\.\d+\.\d+\n\Z")

    def test_bad_usage_is_exit_2_with_the_reason(self):
        for arguments, reason in [
                (["--nothing\x1b"], r"'--nothing\?' is unknown"), (["-Z"], "'-Z' is unknown"),
                (["--schema"], "needs a value"), (["--undo=1"], "takes no value"),
                (["-f", "xml"], "'xml' is not one of osp,"), (["--allow=gaps,all"], "'all' is not one of"),
                (["--jobs=0"], "above 0"), (["--merge=2x"], "not a whole number"), (["-o", ""], "empty"),
                (["-o", "a", "-o", "b"], "given twice"), (["-o", "a", "-O", "b"], "exclude each other"),
                (["-u", "-f", "json"], "needs --format"), (["--merge=5", "--keep-gtids"], "one commit has one GTID")]:
            with self.subTest(arguments):
                self.assertEqual(self.assert_stops(reason, *arguments, status=2).stdout, b"")

    def test_an_output_file_appears_whole_or_not_at_all(self):
        output = self.write("out", "old")
        self.assert_stops("missing: cannot", "-o", output, EXAMPLE, self.folder / "missing")
        self.assertEqual((os.listdir(self.folder), output.read_text()), (["out"], "old"))
        self.assertEqual(harness.convert("-o", output, EXAMPLE), b"")
        self.assertEqual(output.read_bytes(), (TESTDATA / "statements.osp").read_bytes())

    def test_an_output_file_is_as_private_as_its_input(self):
        private = self.write("in", EXAMPLE.read_bytes())
        private.chmod(0o600)
        harness.convert("-o", self.folder / "out", private)
        self.assertEqual((self.folder / "out").stat().st_mode & 0o777, 0o600)

    def test_a_full_disk_is_an_error(self):
        with open("/dev/full", "wb") as full:
            self.assert_stops("standard output: cannot write: No space", EXAMPLE, stdout=full)

    def test_a_closed_pipe_ends_the_run_quietly(self):
        reader, writer = os.pipe()
        os.close(reader)
        self.assertEqual(harness.run(EXAMPLE, stdout=writer, status=-signal.SIGPIPE).stderr, b"")
        os.close(writer)

    def test_finished_transactions_are_flushed_while_a_pipe_stalls(self):
        log = Log(in_use=True).begin().query("INSERT INTO t VALUES (1)").commit().begin()
        with subprocess.Popen([harness.PROGRAM], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                              stderr=subprocess.DEVNULL) as process:
            process.stdin.write(bytes(log))
            process.stdin.flush()
            self.assertIn(b"COMMIT\n", iter(process.stdout.readline, b""))

    def test_quiet_silences_notes_but_not_warnings(self):
        log = bytes(Log().begin().table_map("t", "i").insert([1]).commit().begin())
        done = harness.run("--allow=truncated", stdin=log)
        self.assertIn(b"BINLOG statements", done.stderr)
        self.assertRegex(harness.run("-q", "--allow=truncated", stdin=log).stderr, rb"\A[^\n]*inside the transaction")


if __name__ == "__main__":
    unittest.main()
