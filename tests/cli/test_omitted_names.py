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
        self.assert_stops("d.new.ssn is an omitted column, and its values are already written", *OMIT, stdin=bytes(log))
        for output in (convert(*OMIT, self.write("log", log)),
                       convert(*OMIT, r"--omit-column=d\.new\.ssn", stdin=bytes(log))):
            self.assertIn(b'{"name":"public"}', output)

    def test_a_statement_on_what_may_be_a_view(self):
        log = bytes(Log().query("CREATE TABLE u " + COLUMNS).begin().query("INSERT INTO v SET x='secret'").commit())
        self.assertNotIn(b"secret", self.assert_stops("d.v, which may be a view", *OMIT, stdin=log).stdout)
        self.assertIn(b"secret", convert(*OMIT, "-s", self.write("schema", "CREATE TABLE d.v (x TEXT);"), stdin=log))

    def test_a_dump_that_names_no_database(self):
        schema = self.write("schema", f"CREATE TABLE u {COLUMNS}; CREATE TABLE t {COLUMNS};")
        self.assertIn(b"secret", convert(*OMIT, "-s", schema, self.write("log", write_row(Log(), "t").stop())))


if __name__ == "__main__":
    unittest.main()
