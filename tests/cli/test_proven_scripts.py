"""The program writes the scripts in testdata/scripts/, which tests/replay/test_expected_scripts.py proves."""
import unittest

from harness import TESTDATA, TestCase, convert

FLAVORS = ["mariadb", "mysql84"]
ARGUMENTS = {
    "rows": ["series"],
    "statements": ["statements.bin"],
    "undo": ["--undo", "--start-position=bin.000002:4", "series"],
}


def path(flavor, name):
    return TESTDATA / "scripts" / f"{flavor}.{name}.sql"


def converted(flavor, name):
    return convert("--format=sql", *ARGUMENTS[name], cwd=TESTDATA / flavor)


class ProvenScripts(TestCase):
    maxDiff = None

    def test_each(self):
        for flavor in FLAVORS:
            for name in ARGUMENTS:
                with self.subTest(path(flavor, name).name):
                    self.assertEqual(path(flavor, name).read_bytes().decode(), converted(flavor, name).decode(),
                                     "if the change is meant, run: testdata/remake scripts")


if __name__ == "__main__":
    unittest.main()
