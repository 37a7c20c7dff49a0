"""A client that goes on from its saved state gets each row once, or a gap that says why."""
import struct
import subprocess
import unittest
import uuid

from harness import BUILD, TIMEOUT, Log, TestCase

SOURCE = uuid.UUID("3e11fa47-71ca-11e1-9e33-c80aa9429562")
NOON = 1700000000


def log(ids, after=None, **header):
    """Inserts of these ids, after the table's definition if one is 1. With `after` GTIDs, each id is the next."""
    made = Log(**header)
    if after is not None:
        made.event(35, struct.pack("<Q16sQQQ", 1, SOURCE.bytes, 1, 1, after + 1) if after else bytes(8))
    for number, key in enumerate(ids, 1):
        if after is not None:
            made.gtid(after + number)
        if key == 1:
            made.query("CREATE TABLE t (id INT PRIMARY KEY)")
        else:
            made.begin().table_map("t", "i", required=True).insert([key]).commit()
    return made


class Resume(TestCase):
    def attempt(self, logs):
        paths = [self.write(name, data) for name, data in logs.items()]
        return subprocess.run([BUILD / "examples/follow-table", self.folder / "state", "d", "t", *paths], text=True,
                              capture_output=True, timeout=TIMEOUT)

    def follow(self, logs):
        done = self.attempt(logs)
        self.assertEqual(done.returncode, 0, done.stderr)
        return [int(line.split("=")[1]) for line in done.stdout.splitlines()]

    def assert_gap(self, cause, logs):
        before = (self.folder / "state").read_bytes()
        done = self.attempt(logs)
        self.assertRegex(done.stderr, "the saved state goes on at bin.000005:.*" + cause)
        self.assertEqual((done.returncode, done.stdout), (1, ""))
        self.assertEqual((self.folder / "state").read_bytes(), before)

    def test_without_gtids(self):
        self.assertEqual(self.follow({"bin.000005": log([1, 2, 3])}), [2, 3])
        later = {"time": NOON + 60}
        for name, header in ("app.000001", later), ("bin.000005", later), ("bin.000005", {"server_id": 2}):
            self.assert_gap("another series", {name: log([1, 7, 8, 9], **header)})
        self.assert_gap("does not have that place", {"bin.000001": log([1, 7, 8, 9], **later)})
        self.assert_gap("does not have that place", {"bin.000005": log([1, 2])})
        self.assert_gap("starts later", {"bin.000006": log([7], **later)})
        self.assert_gap("inside this transaction", {"bin.000005": log([6, 7, 8, 9])})
        self.assertEqual(self.follow({"bin.000004": log([7], time=NOON - 60)}), [])
        self.assertEqual(self.follow({"bin.000005": log([1, 2, 3, 4]).rotate("bin.000006"), "bin.000006": log([5])}),
                         [4, 5])

    def test_numbers_that_outgrow_six_digits(self):
        logs = {"bin.999999": log([1, 2]).rotate("bin.1000000"), "bin.1000000": log([3])}
        self.assertEqual(self.follow(logs), [2, 3])
        self.assertEqual(self.follow({**logs, "bin.1000000": log([3, 4])}), [4])

    def test_gtids_go_on_in_the_logs_of_another_server(self):
        self.assertEqual(self.follow({"bin.000005": log([1, 2, 3], after=0)}), [2, 3])
        self.assertEqual(self.follow({"bin.000001": log([3, 4], after=2, server_id=2)}), [4])
        self.assertEqual(self.follow({"bin.000001": log([5], after=4, server_id=3)}), [5])
        self.assertEqual(self.follow({"app.000001": log([5], after=4, server_id=4)}), [])

    def test_gtids_that_are_missing_or_count_anew(self):
        self.assertEqual(self.follow({"bin.000005": log([1, 2, 3], after=0)}), [2, 3])
        self.assert_gap("starts after GTID .*:4", {"bin.000001": log([5], after=4, server_id=2)})
        self.assert_gap("does not have that place", {"bin.000001": log([1, 7], after=0, time=NOON + 60)})
        for name in "bin.000001", "bin.000005":
            self.assert_gap("reset its logs", {name: log([1, 7, 8, 9], after=0, time=NOON + 60)})
        self.assertEqual(self.follow({"bin.000001": log([4], after=3, time=NOON + 60)}), [4])


if __name__ == "__main__":
    unittest.main()
