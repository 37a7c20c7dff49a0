#!/usr/bin/env python3
"""--omit-column from a pipe and from files, where the names of a column are learnt late, or never."""
import unittest

from harness import Log, TestCase, convert, json_lines

OMIT = "--format=json", r"--omit-column=d\.u\.ssn"
COLUMNS = "(name VARCHAR(100), ssn VARCHAR(100))"


def write_row(log, table):
    return log.begin().table_map(table, "ss").insert(["public", "secret"]).commit()


class OmittedNames(TestCase):
    def both_ways(self, log):
        return ([self.write("log", log)], b""), ([], bytes(log))

    def test_a_pattern_that_matches_no_column_lets_nothing_out(self):
        log = write_row(Log().query("CREATE TABLE u " + COLUMNS), "u").stop()
        for inputs, stdin in self.both_ways(log):
            done = self.assert_stops("'d.u.snn' matches no known column", *OMIT, "--omit-column=d.u.snn", *inputs,
                                     stdin=stdin)
            self.assertEqual(done.stdout, b"")

    def test_a_column_that_comes_late_or_before_the_range(self):
        log = write_row(Log().query("CREATE TABLE first " + COLUMNS), "first")
        log.query("CREATE TABLE u " + COLUMNS).query("RENAME TABLE u TO w")
        start = f"--start-position={log.position}"
        for inputs, stdin in self.both_ways(write_row(log, "w").stop()):
            for options, expected in (([], [2, 1]), ([start], [1])):
                rows = json_lines(*OMIT, *options, *inputs, stdin=stdin)
                self.assertEqual([len(row["after"]) for row in rows if "after" in row], expected)

    def test_a_copy_that_only_its_later_rename_gives_away(self):
        log = write_row(Log().query("CREATE TABLE u " + COLUMNS).query("CREATE TABLE new " + COLUMNS), "new")
        log.query("RENAME TABLE u TO old, new TO u").stop()
        for inputs, stdin in self.both_ways(log):
            self.assertIn(b'{"name":"public"}', convert(*OMIT, *inputs, stdin=stdin))

    def test_a_copy_that_is_written_before_the_column_is_known(self):
        log = write_row(Log().query("CREATE TABLE new " + COLUMNS), "new").query("CREATE TABLE u " + COLUMNS)
        log = write_row(log, "u").query("RENAME TABLE u TO old, new TO u").stop()
        self.assertNotIn(b"secret", convert(*OMIT, stdin=bytes(log)))

    def filled_by(self, sql, columns=COLUMNS):
        """A log in which `sql` fills the table t, and the position of a later write to t."""
        log = Log().query("CREATE TABLE u " + COLUMNS).query("CREATE TABLE t " + columns)
        log.query("CREATE VIEW v AS SELECT * FROM u").gtid(1).begin().event(29, b"\0" + sql.encode())
        position = log.table_map("t", "ss").insert(["public", "secret"]).commit().position
        return bytes(write_row(log.gtid(2), "t").stop()), position

    def test_a_query_that_copies_the_column(self):
        for sql in ("INSERT INTO t SELECT * FROM u", "INSERT INTO t SELECT * FROM v", "INSERT INTO t TABLE u",
                    "REPLACE t SELECT name, UPPER(`ssn`) FROM d.u WHERE 1", "UPDATE t, u SET t.ssn = u.ssn"):
            log, position = self.filled_by(sql)
            for options in [], [f"--start-position={position}"]:
                self.assertIn(b'{"name":"public"}', convert(*OMIT, *options, stdin=log), sql)
        log, _ = self.filled_by("INSERT INTO t SELECT * FROM u", "(name VARCHAR(100), tax VARCHAR(100))")
        self.assertNotIn(b"secret", self.assert_stops("u.ssn and writes d.t", *OMIT, stdin=log).stdout)
        self.assertIn(b'{"name":"public"}', convert(*OMIT, r"--omit-column=d\.t\.tax", stdin=log))

    def test_a_statement_that_copies_it_before_the_range(self):
        log = Log().query("CREATE TABLE u " + COLUMNS).query("CREATE TABLE t " + COLUMNS)
        start = f"--start-position={log.begin().query('INSERT INTO t SELECT * FROM u').commit().position}"
        self.assertIn(b'{"name":"public"}', convert(*OMIT, start, stdin=bytes(write_row(log, "t").stop())))

    def test_a_query_that_does_not_copy_it(self):
        for sql in ("INSERT INTO t SELECT name, COUNT(*) FROM u WHERE ssn > ''", "INSERT INTO t SELECT * FROM e.u"):
            self.assertIn(b"secret", convert(*OMIT, stdin=self.filled_by(sql)[0]), sql)

    def test_a_statement_on_what_may_be_a_view(self):
        log = bytes(Log().query("CREATE TABLE u " + COLUMNS).begin().query("INSERT INTO v SET x='secret'").commit())
        self.assertNotIn(b"secret", self.assert_stops("d.v, which may be a view", *OMIT, stdin=log).stdout)
        self.assertIn(b"secret", convert(*OMIT, "-s", self.write("schema", "CREATE TABLE d.v (x TEXT);"), stdin=log))

    def test_a_dump_that_names_no_database(self):
        schema = self.write("schema", f"CREATE TABLE u {COLUMNS}; CREATE TABLE t {COLUMNS};")
        self.assertIn(b"secret", convert(*OMIT, "-s", schema, self.write("log", write_row(Log(), "t").stop())))


if __name__ == "__main__":
    unittest.main()
