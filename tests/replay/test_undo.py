#!/usr/bin/env python3
"""--undo on real servers: whatever happened after an accident, the right rows or a stop that changes nothing."""
import servers
from servers import harness

USERS = """CREATE TABLE u (id INT PRIMARY KEY, name VARCHAR(20), city VARCHAR(20), bal INT);
    INSERT INTO u VALUES (41, 'ann', 'Oslo', 10), (42, 'bob', 'Rome', 20), (43, 'cy', 'Lima', 30);"""
FAMILY = """CREATE TABLE p (id INT PRIMARY KEY, note INT);
    CREATE TABLE c (id INT PRIMARY KEY, p INT, FOREIGN KEY (p) REFERENCES p (id) {});
    INSERT INTO p VALUES (1, 0), (2, 0); INSERT INTO c VALUES (1, 1), (2, 2);"""
CASCADE = FAMILY.format("ON DELETE CASCADE ON UPDATE CASCADE")
AUDITED = USERS + "CREATE TABLE audit (what CHAR(6));" + "".join(
    f"CREATE TRIGGER on_{verb} AFTER {verb} ON u FOR EACH ROW INSERT INTO audit VALUES ('{verb}');"
    for verb in ("INSERT", "UPDATE", "DELETE"))
MYISAM = USERS + "CREATE TABLE m (id INT PRIMARY KEY, s TEXT) ENGINE MyISAM; INSERT INTO m VALUES (1, 'a'), (2, '*/');"
MIXED_ACCIDENT = "DELETE FROM u WHERE id = 41; UPDATE u SET bal = 0 WHERE id = 42; INSERT INTO u (id) VALUES (44);"
MYISAM_ACCIDENT = "DELETE FROM m WHERE id = 2; UPDATE m SET s = 'b'; INSERT INTO m VALUES (3, '*/');"


class Undo(servers.ServerTest):
    def accident(self, setup, sql):
        self.server.execute(setup)
        self.before = self.server.snapshot()
        self.schema = ["--schema", self.write("schema.sql", self.server.dump("--no-data", "--skip-dump-date"))]
        self.log = self.server.record(sql)

    def script(self, *options):
        return harness.convert("--format=sql", "--undo", *self.schema, *options, self.log)

    def table(self, name):
        return self.server.rows(f"SELECT * FROM d.{name} ORDER BY 1")

    def assert_restored(self, *options):
        self.server.replay(self.script(*options))
        servers.compare(self.server.snapshot(), self.before)

    def assert_refused(self, pattern):
        self.assertEqual(self.assert_stops(pattern, "--undo", *self.schema, self.log).stdout, b"")

    def assert_conflict(self, pattern, *options):
        """However the script is run, it says so and changes nothing."""
        script, rows = self.script(*options), self.server.snapshot()
        source = ["--loose-commands", "--force", "--execute", f"source {self.write('undo.sql', script)}"]
        for way in ([], ["--force"], source):
            done = servers.attempt(*self.server.client(*way), stdin=script)
            self.assertRegex((done.stdout + done.stderr).decode(), pattern)
            self.assertTrue(way or done.returncode)
            servers.compare(self.server.snapshot(), rows)

    def log_names(self):
        """Have table maps name the columns, for an undo without --schema."""
        if self.flavor == "mysql57":
            self.skipTest("no binlog_row_metadata")
        self.server.execute("SET GLOBAL binlog_row_metadata = FULL")
        self.addCleanup(self.server.execute, "SET GLOBAL binlog_row_metadata = DEFAULT")

    def test_nothing_since(self):
        self.accident(USERS, MIXED_ACCIDENT)
        self.assert_restored()
        self.assert_conflict(r"row changed or missing in d\.u: id=44")  # a second time

    def test_osp_from_text_with_comments(self):
        self.accident(AUDITED + MYISAM[len(USERS):], MIXED_ACCIDENT + MYISAM_ACCIDENT)
        script = harness.convert("--undo", "--annotate", *self.schema, stdin=self.server.mysqlbinlog(self.log))
        self.server.replay(servers.osp_to_sql(script), "--binary-mode")
        servers.compare(self.server.snapshot(), self.before)

    def test_order_within_a_statement_and_across_logs(self):
        self.accident(USERS, "UPDATE u SET id = id + 1 ORDER BY id DESC")
        self.server.execute("DELETE FROM u WHERE id = 44; UPDATE u SET id = id - 1 ORDER BY id")
        self.server.replay(harness.convert("--format=sql", "--undo", *self.schema, self.log, self.server.rotate()))
        servers.compare(self.server.snapshot(), self.before)

    def test_column_added_since(self):
        for place, row in (("", "42 bob Rome 20 NULL"), ("AFTER id", "42 NULL bob Rome 20")):
            self.server.clear()
            self.accident(USERS, "DELETE FROM u WHERE id = 42")
            self.server.execute(f"ALTER TABLE u ADD email VARCHAR(20) {place}")
            self.server.replay(self.script())
            self.assertEqual(self.table("u")[1], row.split())
            self.assert_conflict("other columns", "--rows=binlog")

    def test_columns_reordered_since(self):
        self.accident(USERS, "DELETE FROM u WHERE id = 42")
        self.server.execute("ALTER TABLE u MODIFY city VARCHAR(20) AFTER id")
        self.assert_conflict("d.u is missing or does not have the columns")
        self.assert_conflict("other columns", "--rows=binlog")

    def test_columns_reordered_before_a_late_dump(self):
        self.accident(USERS, "DELETE FROM u WHERE id = 42")
        self.server.execute("ALTER TABLE u MODIFY city VARCHAR(20) AFTER id")
        self.write("schema.sql", self.server.dump("--no-data"))
        self.assert_refused("later|after")

    def test_column_dropped_since(self):
        self.accident(USERS, MIXED_ACCIDENT)
        self.server.execute("ALTER TABLE u DROP city")
        self.assert_conflict("d.u is missing or does not have the columns")

    def test_key_taken_again(self):
        self.accident(USERS, "DELETE FROM u WHERE id < 43; DELETE FROM u")
        self.server.execute("INSERT INTO u (id) VALUES (42)")
        for rows in ("auto", "binlog"):
            self.assert_conflict(r"row exists again in d\.u: id=42", f"--rows={rows}")

    def test_unique_value_taken_again(self):
        self.accident(USERS + "ALTER TABLE u ADD UNIQUE (name)", "SET unique_checks = 0;" + MIXED_ACCIDENT)
        self.server.execute("INSERT INTO u (id, name) VALUES (50, 'ann')")
        self.assert_conflict(r"d\.u: id=41 \(or a unique or foreign key refuses it")
        self.assert_conflict("Duplicate entry 'ann'", "--rows=binlog")

    def test_odd_key_is_named(self):
        self.accident("CREATE TABLE `o'd,d` (`k'` VARCHAR(20), b BINARY(1), n INT, PRIMARY KEY (`k'`, b));"
                      r"INSERT INTO `o'd,d` VALUES ('a,''\\', x'ff', 1), ('b,c', x'ff', 1), ('c', 1, 1), ('d', 1, 1)",
                      "UPDATE `o'd,d` SET n = 2 WHERE `k'` < 'b'; DELETE FROM `o'd,d` WHERE n = 1")
        self.server.execute("UPDATE `o'd,d` SET n = 3")
        self.assert_conflict('missing in d.o"d d: k"="a "" AND b=X"FF"')
        self.server.execute("INSERT INTO `o'd,d` VALUES ('b,c', x'ff', 1)")
        self.assert_conflict('again in d.o"d d: k"=b c AND b=0xFF')

    def test_controls_in_names_and_keys(self):
        self.accident("CREATE TABLE `t\x1b` (`k\x07` VARCHAR(9), l CHAR(2) CHARSET latin1, e INT, é INT,"
                      "PRIMARY KEY (`k\x07`, l)) CHARSET utf8mb4; INSERT INTO `t\x1b` VALUES ('a\x1b', 'é', 1, 2),"
                      "('\x9b', 'é', 1, 2), ('z', 'é', 1, 2)", "DELETE FROM `t\x1b`")
        for key, shown in (("a\x1b", "0x611B"), ("\x9b", "0xC29B")):
            self.server.execute(f"INSERT INTO `t\x1b` VALUES ('{key}', 'é', 0, 0)")
            self.assert_conflict(rf"again in d\.t\?: k\?={shown} AND l=é")
            self.server.execute("DELETE FROM `t\x1b`")
        self.assert_restored()

    def test_second_run_without_a_key(self):
        rows = "CREATE TABLE t (a INT, b TEXT); INSERT INTO t VALUES (1, 'x'), (1, 'x'), (2, NULL), (3, 'x');"
        for sql in ("DELETE FROM t WHERE a < 3", "UPDATE t SET a = 3 WHERE a = 1 LIMIT 1; DELETE FROM t WHERE a = 2",
                    "INSERT INTO t VALUES (4, ''); DELETE FROM t WHERE a = 4; DELETE FROM t WHERE a = 3",
                    "UPDATE t SET b = REPEAT('y', 20000) WHERE a = 2; DELETE FROM t WHERE a = 2"):
            with self.subTest(sql):
                self.server.clear()
                self.accident(rows, sql)
                self.assert_restored()
                self.assert_conflict("d.t has no key and may have had this undo already")

    def test_second_run_of_more_rows_than_are_sampled(self):
        self.accident(f"CREATE TABLE t (a INT); INSERT INTO t VALUES {','.join(f'({n})' for n in range(3000))}",
                      "DELETE FROM t WHERE a > 9")
        self.assert_restored()
        self.server.execute("DELETE FROM t WHERE a % 2")
        self.assert_conflict("may have had this undo already")

    def test_twin_that_looks_like_a_second_run(self):
        self.accident("CREATE TABLE t (a INT); INSERT INTO t VALUES (1), (1)", "DELETE FROM t LIMIT 1")
        self.assert_conflict("if not convert with --allow=duplicate-rows")
        self.assert_restored("--allow=duplicate-rows")

    def test_twins_that_a_second_run_would_delete(self):
        self.accident("CREATE TABLE t (a INT); INSERT INTO t VALUES (1), (2)", "INSERT INTO t VALUES (1), (2)")
        self.assert_conflict("a second run would delete: .* --allow=duplicate-rows")
        self.assert_restored("--allow=duplicate-rows")

    def test_same_column_changed_since(self):
        self.accident(USERS, "UPDATE u SET bal = 0")
        self.server.execute("UPDATE u SET bal = bal + 5, city = 'Paris' WHERE id = 42")
        self.assert_conflict(r"row changed or missing in d\.u: id=42")

    def test_other_column_changed_since(self):
        self.accident(USERS + "ALTER TABLE u ADD at TIMESTAMP(6) NOT NULL DEFAULT '2020-01-01' ON UPDATE NOW(6)",
                      "UPDATE u SET bal = 0")
        self.server.execute("UPDATE u SET city = 'Paris' WHERE id = 42")
        self.server.replay(self.script())
        self.assertEqual(self.table("u")[1], ["42", "bob", "Paris", "20", "2020-01-01 00:00:00.000000"])

    def test_update_that_is_no_longer_a_change(self):
        self.accident(USERS + "ALTER TABLE u ADD at TIMESTAMP NOT NULL DEFAULT '2020-01-01' ON UPDATE NOW()",
                      "UPDATE u SET at = NOW()")
        self.server.execute("UPDATE u SET at = '2020-01-01' WHERE id = 42")
        self.assert_restored()

    def test_row_deleted_since(self):
        self.accident(USERS, "UPDATE u SET bal = 0")
        self.server.execute("DELETE FROM u WHERE id = 42")
        self.assert_conflict(r"row changed or missing in d\.u: id=42")

    def test_minimal_images(self):
        self.accident(USERS, "SET binlog_row_image = MINIMAL; DELETE FROM u WHERE id = 42")
        self.assert_refused("d.u: its row images are partial")

    def test_compressed_events(self):
        if self.flavor == "mysql57":
            self.skipTest("no compression")
        switch = "GLOBAL log_bin_compress_min_len = 10, GLOBAL log_bin_compress" if self.server.mariadb else \
            "binlog_transaction_compression"
        self.accident(USERS, f"SET {switch} = ON; {MIXED_ACCIDENT} SET {switch} = OFF")
        self.assertRegex(self.server.mysqlbinlog(self.log), b"Transaction_Payload|compressed_rows")
        self.assert_restored()

    def test_ddl_and_statements_in_range(self):
        for sql, cause in (("ALTER TABLE other ADD m INT", "DDL"), ("TRUNCATE other", "DDL"),
                           ("SET binlog_format = STATEMENT; DELETE FROM other", "logged as a statement")):
            self.server.clear()
            self.accident(USERS + "CREATE TABLE other (n INT)", MIXED_ACCIDENT + sql)
            self.assert_refused(cause)
            self.assertEqual(self.script("--table=d.u"), self.script("--allow=incomplete-undo"))
            self.server.replay(self.script("--table=d.u"))
            self.assertEqual([row[3] for row in self.table("u")], ["10", "20", "30"])

    def test_generated_columns(self):
        self.accident(USERS + "ALTER TABLE u ADD v INT AS (bal + 1), ADD s INT AS (bal * 2) STORED", MIXED_ACCIDENT)
        self.assert_restored()

    def test_cascaded_children(self):
        for sql in ("DELETE FROM p WHERE id = 1", "UPDATE p SET id = id + 10"):
            for setup in (CASCADE, FAMILY.format("ON DELETE SET NULL ON UPDATE SET NULL")):
                self.server.clear()
                self.accident(setup, sql)
                if self.flavor == "mysql9":
                    self.assert_restored()
                else:
                    self.assert_refused("d.p: a foreign key may have cascaded")

    def test_child_of_a_changed_key_added_since(self):
        if self.flavor != "mysql9":
            self.skipTest("cascades are not logged")
        self.accident(CASCADE, "UPDATE p SET id = 10 WHERE id = 1")
        self.server.execute("INSERT INTO c VALUES (3, 10)")
        self.assert_conflict("child rows still refer to d.p: id=10")

    def test_incomplete_undo_lets_an_update_cascade_back(self):
        self.accident(CASCADE, "UPDATE p SET id = id + 10")
        self.assert_restored("--allow=incomplete-undo")

    def test_child_added_since(self):
        self.accident(CASCADE, "INSERT INTO p VALUES (3, 0); INSERT INTO c VALUES (3, 3); UPDATE p SET note = 1")
        self.server.execute("INSERT INTO c VALUES (4, 3)")
        self.assert_conflict("child rows still refer to d.p: id=3")
        self.server.execute("DELETE FROM c WHERE id = 4")
        self.assert_restored()

    def test_foreign_key_added_since(self):
        self.accident(USERS, "INSERT INTO u (id) VALUES (44)")
        self.server.execute("CREATE TABLE c (u INT, FOREIGN KEY (u) REFERENCES u (id) ON DELETE CASCADE);"
                            "INSERT INTO c VALUES (44)")
        self.assert_conflict("d.u is the parent of a cascading foreign key")

    def test_parents_and_children_in_order(self):
        self.accident(FAMILY.format("") + "CREATE TABLE tree (id INT PRIMARY KEY, up INT,"
                      "FOREIGN KEY (up) REFERENCES tree (id) ON DELETE CASCADE)",
                      "DELETE FROM c; DELETE FROM p; INSERT INTO tree VALUES (1, 1), (2, 1), (3, 2);"
                      "SET foreign_key_checks = 0; INSERT INTO c VALUES (9, 9); INSERT INTO p VALUES (9, 0)")
        self.assert_restored()

    def test_triggers_do_not_fire(self):
        self.accident(AUDITED, MIXED_ACCIDENT)
        self.server.execute("SET sql_log_bin = 0; UPDATE u SET city = 'Paris' WHERE id = 42")
        self.assert_conflict(r"row changed or missing in d\.u: id=42")
        self.server.execute("UPDATE u SET city = 'Rome' WHERE id = 42; DELETE FROM audit WHERE what = 'UPDATE' LIMIT 2")
        self.assert_restored()

    def test_table_without_transactions(self):
        self.accident(MYISAM, MIXED_ACCIDENT + MYISAM_ACCIDENT)
        self.assertIn(b"d.m has no transactions", harness.run("--undo", *self.schema, self.log).stderr)
        self.server.execute("UPDATE u SET bal = 1 WHERE id = 42")
        for rows in ("auto", "binlog"):
            self.assert_conflict("d.u: id=42", f"--rows={rows}")
        self.server.execute("UPDATE u SET bal = 0 WHERE id = 42")
        self.assert_restored()

    def test_engine_changed_since(self):
        self.accident(USERS, MIXED_ACCIDENT)
        self.server.execute("ALTER TABLE u ENGINE MyISAM")
        self.assert_conflict("d.u has no transactions")

    def test_cut_script(self):
        self.accident(MYISAM, MIXED_ACCIDENT + MYISAM_ACCIDENT)
        script, rows, unsafe = self.script(), self.server.snapshot(), self.table("m")
        commit = script.index(b"EXECUTE", script.index(b"'COMMIT'"))
        for size in (script.index(b" WHERE", script.index(b"DELETE FROM")), commit // 2, commit):
            servers.attempt(*self.server.client(), stdin=script[:size])
            servers.compare(self.server.snapshot(), rows)
        servers.attempt(*self.server.client(), stdin=script[:script.index(b" WHERE", commit)])
        self.assertEqual(self.table("m"), unsafe)

    def test_session_is_left_as_it_was(self):
        self.accident(AUDITED, "SET timestamp = 1e9;" + MIXED_ACCIDENT)
        said = self.server.replay(self.script() + b"SELECT @@autocommit, @@timestamp > 1.1e9", "-N", "--show-warnings")
        self.assertEqual(said.splitlines()[-1], b"1\t1")

    def test_names_from_metadata(self):
        self.log_names()
        self.accident(USERS + "ALTER TABLE u ADD seen DATETIME", MIXED_ACCIDENT)
        self.schema = []
        self.server.execute("UPDATE u SET seen = '2020-01-01' WHERE id = 42")
        self.server.replay(self.script())
        self.assertEqual(self.table("u")[1], ["42", "bob", "Rome", "20", "2020-01-01 00:00:00"])

    def test_cascade_that_metadata_does_not_tell(self):
        self.log_names()
        self.accident(CASCADE, "UPDATE p SET note = 1")
        self.schema = []
        self.assert_restored()
        self.log = self.server.record("UPDATE p SET id = 10 WHERE id = 1")
        self.assert_conflict("d.p is the parent of a cascading foreign key")
        self.log = self.server.record("DELETE FROM p WHERE id = 2")
        if self.server.mariadb:
            self.assert_refused("may have cascaded")
        elif self.flavor != "mysql9":
            self.assert_conflict("d.p is the parent of a cascading foreign key")


if __name__ == "__main__":
    servers.main()
