"""The shape of osp and sql scripts. tests/replay has real servers judge what they do."""
import re
import unittest

import harness
from harness import TESTDATA, Log

TABLE = "CREATE TABLE t (id INT, s VARCHAR(100) CHARSET utf8mb4)"


def statements(log, *options, **keywords):
    """The statements of an OSP script, without settings."""
    *parts, rest = harness.run(*options, stdin=bytes(log), **keywords).stdout.split(b"\n;\n")
    assert rest == b""
    return [part.decode() for part in parts if not re.match(rb"SET (?!@)|use ", part)
            and b"binlogconv_" not in part]


def inserting(log, *keys):
    for key in keys:
        log.begin().table_map("t", "is").insert([key, "a"]).commit()
    return log


def insert(key):
    return f"INSERT INTO `d`.`t` (`id`,`s`) VALUES ({key},'a')"


class Statements(harness.TestCase):
    def test_the_reference_example(self):
        done = harness.run(TESTDATA / "statements.txt")
        self.assertEqual((done.stdout, done.stderr), ((TESTDATA / "statements.osp").read_bytes(), b""))

    def test_both_front_ends_give_the_same_script(self):
        for log in TESTDATA.glob("m*/*.bin"):
            for form in ("osp", "sql"):
                with self.subTest(log=log, form=form):
                    self.assertEqual(harness.body(harness.convert("-f", form, log)),
                                     harness.body(harness.convert("-f", form, log.with_suffix(".txt"))))

    def test_osp_has_no_semicolon_line_inside_a_statement(self):
        log = Log().query("CREATE PROCEDURE p() BEGIN DO 'a\n;\n;\nb\\\n;\n' /*\n;\n*/\n;\nEND").stop()
        self.assertEqual(statements(log), ["CREATE PROCEDURE p() BEGIN DO 'a\\n;\\n;\nb\\n;\n' /*\n ;\n*/\n ;\nEND"])

    def test_a_default_database_whose_name_would_end_its_statement_is_refused(self):
        log = bytes(Log().query("DO 1", database="a\n;\nb").stop())
        self.assertNotIn(b"use", self.assert_stops("default database.*--format=sql", stdin=log).stdout)
        self.assertIn(b"/*!use*/ `a\n;\nb`;\n", harness.convert("-f", "sql", stdin=log))

    def test_sql_escapes_what_the_client_would_change(self):
        script = harness.convert("-f", "sql", stdin=bytes(Log().query("DO 'a\r\n\0;' -- it's").stop()))
        self.assertTrue(harness.body(script).endswith(b"\nDO 'a\\r\n\\0;' -- it's\n;\n"), script)
        self.assertNotIn(b"DELIMITER", script)

    def test_only_a_compound_statement_gets_a_delimiter(self):
        script = harness.convert("-f", "sql", stdin=bytes(Log().query("CREATE PROCEDURE p() BEGIN DO 1; END").stop()))
        self.assertTrue(harness.body(script).endswith(
            b"DELIMITER ;;\nCREATE PROCEDURE p() BEGIN DO 1; END\n;;\nDELIMITER ;\n"))

    def test_a_fragment_without_its_settings_gets_a_note(self):
        text = (TESTDATA / "mysql84/statements.txt").read_bytes()
        start = text.rindex(b"# at ", 0, text.rindex(b"Anonymous_GTID"))
        self.assertIn(b"starts below its use and SET lines", harness.run(stdin=text[start:]).stderr)
        self.assertEqual(harness.run(stdin=text).stderr, b"")

    def test_a_failed_statement_stops_the_run(self):
        log = Log().query("INSERT INTO m VALUES (1), (1)", error_code=1062).stop()
        self.assert_stops("position 12.: .*error_code=1062.*--allow=lossy", stdin=bytes(log))
        self.assertEqual(statements(log, "--allow=lossy"), ["INSERT INTO m VALUES (1), (1)"])

    def test_a_transaction_that_a_relay_log_has_again_is_written_once(self):
        log = Log()
        log.data += log.data[4:]  # The source's description, after the replica's own.
        log.gtid(1).query(TABLE).gtid(2).gtid(2).begin().table_map("t", "is").insert([1, "a"], last=False)
        inserting(log.gtid(2), 1).stop()
        self.assertEqual([part for part in statements(log, "--keep-gtids") if "AUTOMATIC" not in part][2:],
                         ["SET @@SESSION.GTID_NEXT='3e11fa47-71ca-11e1-9e33-c80aa9429562:2'", "BEGIN", insert(1),
                          "COMMIT"])

    def test_gtids_are_dropped_unless_kept(self):
        log = Log().gtid(5).query("DO 1").stop()
        self.assertEqual(statements(log), ["DO 1"])
        self.assertEqual(statements(log, "--keep-gtids"), [
            "SET @@SESSION.GTID_NEXT='3e11fa47-71ca-11e1-9e33-c80aa9429562:5'", "DO 1",
            "SET @@SESSION.GTID_NEXT='AUTOMATIC'"])

    def test_an_annotation_stays_a_comment(self):
        log = Log().query(TABLE).begin().event(29, b"\0INSERT 'a\nDROP TABLE t;\r\x1b'")
        log.table_map("t", "is").insert([1, "a"]).commit().stop()
        script = harness.convert("-f", "sql", "--annotate", self.write("bin.000001", log)).decode()
        self.assertRegex(script, r"\n-- bin.000001:\d+, 2023-11-14T22:13:20Z, server 1, thread 7\n")
        self.assertIn("\n-- > INSERT 'a\n-- > DROP TABLE t;\\x0d\\x1b'\n", script)


class Transactions(harness.TestCase):
    def test_a_cut_keeps_the_whole_transactions(self):
        log = inserting(Log().query(TABLE), 1).begin().table_map("t", "is").insert([2, "a"])
        whole = [TABLE, "BEGIN", insert(1), "COMMIT"]
        self.assertEqual(statements(log, status=1, cause="ends inside the transaction"), whole)
        self.assertEqual(statements(log, "--allow=truncated"), whole)

    def test_a_damaged_row_takes_its_transaction_along(self):
        log = inserting(Log().query(TABLE), 1, 2).begin().table_map("t", "is").insert([3, "a"], last=False)
        log.insert([4, "x" * 401]).commit()
        inserting(log, 5).stop()
        self.assertEqual(statements(log, "--merge=10", status=1, cause="a value of 401 bytes"),
                         [TABLE, "BEGIN", insert(1), insert(2), "COMMIT"])

    def test_a_damaged_row_in_a_huge_transaction_never_commits(self):
        log = Log().query(TABLE).begin().table_map("t", "is")
        for key in range(400):
            log.insert(*([key * 30 + row, "x" * 400] for row in range(30)), last=False)
        log.insert([-1, "x" * 401]).commit().stop()
        self.assertNotIn("COMMIT", statements(log, status=1, cause="a value of 401 bytes"))

    def test_a_rollback_to_an_outer_savepoint_covers_one_to_an_inner(self):
        log = Log().query(TABLE).begin()
        for key, sql in enumerate(["SAVEPOINT a", "SAVEPOINT b", "ROLLBACK TO b", "ROLLBACK TO a"]):
            log.table_map("t", "is").insert([key, "a"]).query(sql)
        log.table_map("t", "is").insert([4, "a"]).commit().stop()
        lasting = harness.convert("--format=csv", stdin=bytes(log))
        self.assertEqual(re.findall(rb"(\d),\W?a\W*$", lasting, re.M), [b"0", b"4"])

    def test_a_branch_is_written_at_its_commit(self):
        log = Log().query(TABLE).query("XA START X'61',X'',1").table_map("t", "is").insert([1, "a"])
        log.query("XA END X'61',X'',1").event(38, b"\0\1\0\0\0\1\0\0\0\0\0\0\0a")
        inserting(log, 2)
        self.assertIn(b"still undecided", harness.run(stdin=bytes(log)).stderr)
        log.query("XA COMMIT X'61',X'',1").stop()
        self.assertEqual(statements(log), [TABLE, "BEGIN", insert(2), "COMMIT", "BEGIN", insert(1), "COMMIT"])

    def test_a_commit_without_its_branch_stops_the_run(self):
        log = Log().query("XA COMMIT X'61',X'',1").stop()
        for options in ([], ["--table=d.t"]):
            self.assert_stops("not in the input", *options, stdin=bytes(log))
        self.assertEqual(statements(log, "--allow=lossy"), [])

    def test_merge_never_crosses_ddl(self):
        log = inserting(inserting(Log().query(TABLE), 1, 2, 3).query("CREATE TABLE u (a INT)"), 4).stop()
        self.assertEqual(statements(log, "--merge=2"), [
            TABLE, "BEGIN", insert(1), insert(2), "COMMIT", "BEGIN", insert(3), "COMMIT", "CREATE TABLE u (a INT)",
            "BEGIN", insert(4), "COMMIT"])


class Rows(harness.TestCase):
    def test_unknown_columns_fall_back_with_one_note(self):
        log = inserting(Log(), 1, 2).stop()
        self.assertEqual([part[:6] for part in statements(log)], ["BINLOG", *["BEGIN", "BINLOG", "COMMIT"] * 2])
        self.assertEqual(harness.run(stdin=bytes(log)).stderr.count(b"--schema"), 1)
        self.assertEqual(self.assert_stops("no exact SQL", "--rows=sql", stdin=bytes(log)).stdout, b"")
        self.assert_stops("cannot be checked", "--check-rows",
                          stdin=bytes(Log().begin().table_map("t", "i").delete([1]).commit()))

    def test_a_value_that_no_sql_spells_gets_its_description_before_begin(self):
        for filler in (0, 400):
            log = inserting(Log().query(TABLE), 1).begin().table_map("t", "is")
            for key in range(filler):
                log.insert(*([key * 30 + row + 9, "x" * 400] for row in range(30)), last=False)
            log.insert([2, b"\xff"]).commit().stop()
            kinds = [part[:6] for part in statements(log, "--merge=5") if not part.startswith("INSERT")]
            self.assertEqual(kinds, ["CREATE", "BEGIN", "COMMIT", "BINLOG", "BEGIN", "BINLOG", "COMMIT"])
            self.assert_stops("column s of d.t holds a value", "--rows=sql", stdin=bytes(log))

    def test_an_insert_stays_near_one_mebibyte(self):
        log = Log().query(TABLE).begin().table_map("t", "is").insert(*([key, "'" * 400] for key in range(4000)))
        inserts = statements(log.commit().stop())[2:-1]
        self.assertEqual(sum(part.count("\n") + 1 for part in inserts), 4000)
        self.assertLess(max(map(len, inserts)), 1.01 * 2 ** 20)

    def test_the_output_does_not_depend_on_jobs(self):
        log = self.write("bin.000001", inserting(Log().query(TABLE), *range(20000)).stop())
        for options in ([], ["-f", "sql", "--merge=7", "--annotate"]):
            self.assertEqual(len({harness.convert(f"--jobs={jobs}", *options, log) for jobs in (1, 2, 7)}), 1)


if __name__ == "__main__":
    unittest.main()
