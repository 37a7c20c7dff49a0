"""The progress line."""
import os
import pty
import select
import subprocess
import unittest

from harness import PROGRAM, TESTDATA, Log, TestCase, run

SERIES = TESTDATA / "mysql84/series"
SIZE = r"\d+\.\d [kMGT]B"


def screen(said):
    """The lines that a terminal shows in the end."""
    lines = []
    for line in said.decode().split("\n"):
        shown = ""
        for part in line.split("\r"):
            shown = part + shown[len(part):]
        lines.append(shown.rstrip())
    return lines


class Progress(TestCase):
    def test_it_has_bytes_rate_and_time_left_and_is_wiped(self):
        done = run("--progress", SERIES)
        total = sum(path.stat().st_size for path in SERIES.glob("bin.0*"))
        self.assertRegex(done.stderr.decode(),
                         rf"{SIZE} of {total / 1000:.1f} kB \(\d+%\), {SIZE}/s, \d+:\d\d:\d\d left")
        self.assertEqual(screen(done.stderr), [""])
        self.assertEqual(done.stdout, run(SERIES).stdout)

    def test_a_pipe_has_no_total(self):
        done = run("--progress", stdin=(SERIES / "bin.000001").read_bytes())
        self.assertRegex(done.stderr.decode(), rf"^\rbinlogconv: {SIZE}, {SIZE}/s *\r")

    def test_messages_have_their_lines_to_themselves(self):
        logs = (SERIES / "bin.000001", SERIES / "bin.000003")
        for options, status in (([], 1), (["--allow=gaps"], 0)):
            self.assertEqual(screen(run("--progress", *options, *logs, status=status).stderr),
                             screen(run(*options, *logs, status=status).stderr))

    def shows_on_a_terminal(self, *options, turns):
        """Keeps a run going, a statement at a time, until something shows."""
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        self.addCleanup(os.close, theirs)
        log, sent = Log(), 0
        with subprocess.Popen([PROGRAM, *options], stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=theirs,
                              bufsize=0) as process:
            for _ in range(turns):
                sent += process.stdin.write(bytes(log.query("DROP TABLE t"))[sent:])
                if select.select([ours], [], [], 0.1)[0]:
                    return b"B/s" in os.read(ours, 200)
        return False

    def test_a_terminal_gets_it_unasked_unless_the_run_is_quiet(self):
        self.assertTrue(self.shows_on_a_terminal(turns=600))
        self.assertFalse(self.shows_on_a_terminal("--quiet", turns=10))


if __name__ == "__main__":
    unittest.main()
