#!/usr/bin/env python3
"""The option that a stop advises, added to the same command, gets past it."""
import re
import unittest

import harness
from harness import Log


def log_with(middle):
    """Rows 1 and 2 of d.t, and between them what `middle` appends. Also where that starts and ends."""
    log = Log().gtid(1).query("CREATE TABLE t (id INT, n INT)").gtid(2).query("CREATE TABLE u (n INT)")
    start = log.gtid(3).begin().table_map("t", "ii").insert([1, 1]).commit().position
    end = middle(log.gtid(4)).position
    return log.gtid(5).begin().table_map("t", "ii").insert([2, 2]).commit().stop(), start, end


def statement(sql):
    return lambda log: log.begin().query(sql).commit()


class Remedies(harness.TestCase):
    def test_a_stop_names_the_transaction_to_leave_out(self):
        for middle, *options in [
                (statement("UPDATE t SET n=5"), "--undo", "--operation=insert,update"),
                (statement("UPDATE t,u SET t.n=1,u.n=2"), "--table=t"),
                (statement("REPLACE INTO t VALUES (1,2)"), "--operation=insert"),
                (statement("SELECT `d`.`f`(1)"), "--omit-column=d.u.n"),
                (lambda log: log.query("DROP DATABASE d"), "--exclude-table=u"),
                (lambda log: log.query("GRANT ALL ON d.* TO CURRENT_USER"), "--compact")]:
            with self.subTest(options):
                log, start, _ = log_with(middle)
                path = self.write("bin.000001", log)
                remedy = f"--exclude-transaction=bin.000001:{start}"
                self.assert_stops(rf"out with {re.escape(remedy)}\b", *options, path)
                self.assertIn(b"d.t", harness.convert(*options, remedy, path))

    def test_a_transaction_that_cannot_be_put_together_can_be_gone_around(self):
        log, _, end = log_with(statement("ROLLBACK TO `x`"))
        path = self.write("bin.000001", log)
        place = re.search(r"bin\.000001:\d+", self.assert_stops("ROLLBACK TO names", path).stderr.decode())[0]
        for part, row in [([f"--stop-position={place}"], 1), ([f"--start-position={end}", "--allow=gaps"], 2)]:
            changes = harness.json_lines("--operation=insert", *part, path)
            self.assertEqual([change["after"]["id"] for change in changes], [row])

    def test_a_missing_row_names_the_first_transaction_that_is_rolled_back(self):
        log = Log().query("CREATE TABLE t (id INT, n INT)")
        starts = []
        for row in range(4):
            starts.append(log.position)
            log.begin().table_map("t", "ii").delete([row, 0]).commit()
        self.write("bin.000001", log.rotate("bin.000002"))
        later = Log()
        start = later.position
        self.write("bin.000002", later.begin().table_map("t", "ii").delete([4, 0]).commit().stop())
        script = harness.convert("--merge=3", self.folder).decode()
        self.assertEqual(re.findall(r"binlogconv: ([^']*): no such row", script),
                         [f"bin.000001:{starts[0]}", *[f"at or after bin.000001:{starts[0]}"] * 2,
                          f"bin.000001:{starts[3]}", f"bin.000002:{start}"])


if __name__ == "__main__":
    unittest.main()
