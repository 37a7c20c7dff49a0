"""What release 1.0.0 stored still opens, whole. The files are described in testdata/README."""
import json
import shutil
import subprocess
import unittest

from harness import BUILD, TESTDATA, TIMEOUT, TestCase, convert

STORED = TESTDATA / "release-1.0.0"
LOGS = sorted((STORED / "logs").iterdir())
RECORD = ".binlogconv.done"


class ReleasedFiles(TestCase):
    def test_a_saved_schema(self):
        lines = convert("-fjson", "--schema", STORED / "schema.sql", *LOGS[1:]).splitlines()
        self.assertEqual([line["after"] for line in map(json.loads, lines) if line["op"] == "insert"],
                         [{"id": 3, "state": "new"}, {"id": 2, "state": "new"}, {"id": 4000000000, "state": "paid"}])

    def test_a_state_file(self):
        """It has the definitions, the last commit, and the earlier place of a prepared XA branch."""
        state = shutil.copyfile(STORED / "state", self.folder / "state")

        def follow(*logs):
            return subprocess.run([BUILD / "examples/follow-table", state, "shop", "orders", *logs], text=True,
                                  capture_output=True, timeout=TIMEOUT)

        self.assertEqual(follow(*LOGS[1:]).stdout, "insert id=2\ninsert id=4000000000\n")
        done = follow(*LOGS[1:])
        self.assertEqual((done.returncode, done.stdout), (0, ""))

    def test_an_output_directory(self):
        """A new release writes the scripts anew, once, and keeps what the record said."""
        old, new = shutil.copytree(STORED / "scripts", self.folder / "old"), self.folder / "new"
        for folder in old, new:
            convert("--output-dir", folder, *LOGS)
        self.assertEqual(*({path.name: path.read_bytes() for path in folder.glob("bin*")} for folder in (old, new)))
        record = (old / RECORD).read_bytes()
        self.assertTrue(record.startswith((STORED / "scripts" / RECORD).read_bytes()))
        files = [path.stat().st_ino for path in sorted(old.iterdir())]
        convert("--output-dir", old, *LOGS)
        self.assertEqual([path.stat().st_ino for path in sorted(old.iterdir())], files)


if __name__ == "__main__":
    unittest.main()
