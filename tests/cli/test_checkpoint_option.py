"""What --checkpoint refuses, and where its scripts say that they start and end. A server judges the rest."""
import re
import unittest

from harness import Log, TestCase, convert

OPTION = "--checkpoint=r.place"


class CheckpointOption(TestCase):
    def setUp(self):
        super().setUp()
        log = Log().query("CREATE TABLE t (id INT PRIMARY KEY)")
        self.places = []
        for key in range(5):
            self.places.append(log.position)
            log.begin().table_map("t", "i", required=True).insert([key]).commit()
        self.places.append(log.position)
        self.log = self.write("bin.000001", log.rotate("bin.000002"))

    def stored(self, *options):
        """Each place that the script stores, with the log that may follow it."""
        script = convert("-fsql", OPTION, f"--start-position={self.places[0]}", *options, self.log).decode()
        return [(int(place), after) for place, after in
                re.findall(r"UPDATE `r`.*delivered_position='(\d+)'(?:,resume_log='(.*?)')?.*;\nCOMMIT", script)]

    def test_each_commit_stores_its_end(self):
        start, *ends = ((place, "") for place in self.places)
        last = (self.places[-1], "bin.000002")
        self.assertEqual(self.stored(), [start, *ends, last])
        self.assertEqual(self.stored("--merge=2"), [start, ends[1], ends[3], ends[4], last])
        self.assertEqual(self.stored("--compact"), [start, ends[4], last])

    def test_a_script_that_stops_early_does_not_lead_to_the_next_log(self):
        self.assertEqual(self.stored(f"--stop-position={self.places[2]}")[-1], (self.places[2], ""))

    def test_refusals(self):
        for name in "place", "r.", "r.a.b", "r.`x", "é.place", "r." + "x" * 65:
            self.assert_stops("is not DB.TABLE", f"--checkpoint={name}", self.log, status=2)
        for other in "--undo", "-fjson", "--keep-gtids", f"--output-dir={self.folder}/out":
            self.assert_stops("--checkpoint", OPTION, other, self.log, status=2)
        self.assert_stops("needs the name of the log", OPTION, stdin=self.log.read_bytes())


if __name__ == "__main__":
    unittest.main()
