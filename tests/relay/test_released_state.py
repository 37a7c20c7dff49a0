"""The states that release 1.0.0 stored still open, whole.

Both are in the middle of one log, with an XA branch undecided. The source has that log but not its table, so the
names and the sign of the columns can come only from the state.
"""
import json
import shutil

from services import RELAY, Database, harness, servers

STORED = harness.TESTDATA / "relay-1.0.0"


class ReleasedState(servers.ServerTest):
    flavors = servers.MARIADBS

    @classmethod
    def setUpClass(cls):
        cls.server = Database(cls.flavor, 1)
        cls.addClassCleanup(cls.server.stop)
        cls.server.rows("RESET MASTER")
        cls.server.control("stop")
        shutil.copy(STORED / "bin.000001", cls.server.folder / "log")
        (cls.server.folder / "log/bin.state").write_text("0-1-5\n")
        cls.server.control("resume")

    def setUp(self):
        harness.TestCase.setUp(self)  # Nothing more is to be logged.

    def follow(self, *options):
        return servers.run(RELAY, "--listen=none", "--until-end", f"--source={self.server.option_file}", *options)

    def test_state_file(self):
        state = shutil.copy(STORED / "state", self.folder)
        lines = map(json.loads, self.follow(f"--state={state}", "-f", "json").splitlines())
        self.assertEqual([line["after"] for line in lines if line["op"] == "insert"],
                         [{"id": 2, "note": "prepared"}, {"id": 4000000000, "note": "new é"}])

    def test_table_on_the_target(self):
        with Database(self.flavor, 2) as target:
            target.replay((STORED / "target.sql").read_bytes())
            for _ in range(2):
                self.follow(f"--target={target.option_file}", "--rows=sql")
                self.assertEqual(target.rows("SELECT * FROM d.items"), [
                    ["1", "delivered"], ["2", "prepared"], ["3", "delivered"], ["4000000000", "new é"]])


if __name__ == "__main__":
    servers.main()
