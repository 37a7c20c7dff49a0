#!/usr/bin/env python3
"""Scripts in awkward sessions and on awkward targets: options, guards, and what the plain client may misread."""
import servers
from servers import harness

STYLES = [["--format=sql"], ["--format=sql", "--merge=50", "--annotate"], ["--format=osp", "--annotate"]]


def exactly(statement, encoding="utf-8"):
    """A workload's way to run a statement without its client reading it."""
    return f"SET @q=X'{statement.encode(encoding).hex()}'; PREPARE q FROM @q; EXECUTE q;\n"


class ScriptTest(servers.ServerTest):
    """One server is the source and then, emptied, the target."""

    def replay(self, script, options):
        if "--format=osp" in options:
            self.server.replay(servers.osp_to_sql(script), "--binary-mode")
        else:
            self.server.replay(script)

    def round_trip(self, workload, *options, binlog_format="STATEMENT", styles=STYLES, before_replay=""):
        log = self.server.record(f"SET binlog_format={binlog_format};\n{workload}")
        expected = self.server.snapshot()
        for style in styles:
            with self.subTest(style=style):
                self.server.clear()
                script = harness.convert(*style, *options, f"--local-load={self.server.folder}", log)
                self.replay(before_replay.encode() + script, style)
                servers.compare(self.server.snapshot(), expected)
        return log

    def assert_replay_stops(self, script, why):
        before = self.server.snapshot()
        with self.assertRaisesRegex(servers.Failure, why):
            self.server.replay(script)
        servers.compare(self.server.snapshot(), before)


class Scripts(ScriptTest):
    @classmethod
    def server_options(cls):
        return [] if cls.flavor.startswith("mariadb") else ["--gtid-mode=OFF", "--enforce-gtid-consistency=OFF"]

    def test_error_in_a_merged_group_leaves_only_whole_groups(self):
        self.server.execute("CREATE TABLE t (id INT PRIMARY KEY)")
        inserts = "".join(f"INSERT INTO t VALUES ({key});" for key in range(1, 7))
        log = self.server.record("SET binlog_format=STATEMENT;" + inserts)
        self.server.execute("DELETE FROM t WHERE id<>5")
        with self.assertRaisesRegex(servers.Failure, "Duplicate entry '5'"):
            self.server.replay(harness.convert("--format=sql", "--merge=3", log))
        self.assertEqual(self.server.rows("SELECT id FROM d.t"), [["1"], ["2"], ["3"], ["5"]])

    def test_statement_that_failed_halfway(self):
        log = self.server.record("""SET binlog_format=STATEMENT; CREATE TABLE m (id INT PRIMARY KEY) ENGINE=MyISAM;
                                    INSERT INTO m VALUES (1), (1)""", "--force")
        for given in log.read_bytes(), self.server.mysqlbinlog(log):
            self.assertIn(b"error_code=1062", harness.run(stdin=given, status=1).stderr)

    def test_second_byte_that_looks_like_a_backslash_or_backtick(self):
        workload = "CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY, v TEXT CHARSET utf8mb4);\n"
        for charset, text in [("gbk", "乗乣"), ("sjis", "表"), ("big5", "功"), ("gb18030", "乗😀")]:
            if charset != "gb18030" or not self.server.mariadb:
                workload += f"SET NAMES {charset};" + exactly(
                    f"INSERT INTO t (v) VALUES ('{text[0]}'), ('{text}\\'{text};\r\n;\n'), ('{text}\0')", charset)
                workload += "SET binlog_format=ROW; INSERT INTO t (v) VALUES (_utf8mb4 X'e4b9975c');"
                workload += "SET binlog_format=STATEMENT;"
        self.round_trip(workload)

    def test_strings_without_backslash_escapes(self):
        self.round_trip(
            "CREATE TABLE t (v BLOB, w VARCHAR(20) CHARSET latin1); SET sql_mode='NO_BACKSLASH_ESCAPES';" +
            exactly("INSERT INTO t VALUES ('a\0\\', 'é\r\n'), (_binary'\n;\n''', N'é\r\n'), ('\\', \"\\\")") +
            exactly("UPDATE t SET v=CONCAT(v,'\\\n','\r') WHERE w='É\r\n'") +
            "SET sql_mode='';" + exactly("INSERT INTO t VALUES ('a\\\nb', 'c\\\r\n\\\\\n')"))

    def test_names_with_backslashes(self):
        self.round_trip(
            exactly("CREATE TABLE `t\\` (`a\\` INT, `b\\\\` INT, `c\\g` INT)") +
            exactly("INSERT INTO `t\\` (`a\\`, `c\\g`) VALUES (1, 2)") + "SET sql_mode='ANSI_QUOTES';" +
            exactly('CREATE TABLE "u\\" ("a\\""`" INT)') + exactly('INSERT INTO "u\\" VALUES (3)'))

    def test_odd_database_names(self):
        workload = ""
        for name in ["a b", "a;b", "a;;b", "a`b", "a\\b", "a\\", "a'b", 'a"b', "é", " a", "a-- b", "a*/b", "a/*b"]:
            quoted = servers.quote(name)
            workload += exactly(f"CREATE DATABASE {quoted}") + f"/*!50000 USE {quoted} */;\n"
            workload += "SET NAMES latin1; CREATE TABLE t (v TEXT); INSERT INTO t VALUES ('é'); SET NAMES utf8mb4;"
        self.round_trip(workload, styles=STYLES[:2])

    def test_default_database_with_a_line_break(self):
        self.server.execute(exactly("CREATE DATABASE `a\nb`"))
        self.addCleanup(self.server.execute, exactly("DROP DATABASE `a\nb`"))
        self.server.rotate()
        self.server.replay(b"CREATE TABLE t (n INT)", "a\nb")
        script = harness.convert("--format=sql", self.server.rotate())
        self.server.replay(b"DROP TABLE t", "a\nb")
        self.server.replay(script)
        self.assertEqual(self.server.replay(b"SHOW TABLES", "-N", "a\nb"), b"t\n")

    def test_default_database_dropped_and_altered(self):
        self.round_trip("""
            CREATE DATABASE e CHARSET latin1; USE e; CREATE TABLE t (n INT); DROP DATABASE e;
            CREATE TABLE d.t (n INT); CREATE DATABASE e CHARSET latin1; USE e; CREATE TABLE t (v TEXT);
            USE d; INSERT INTO t VALUES (1); USE e; ALTER DATABASE CHARACTER SET utf16; CREATE TABLE u (v TEXT);
            INSERT INTO t VALUES ('é'); INSERT INTO u VALUES ('é');""")

    def test_load_data_reads_in_the_database_collation(self):
        load = f"LOAD DATA INFILE '{self.write('rows', 'é'.encode())}' INTO TABLE t;"
        self.round_trip(f"""
            CREATE DATABASE e CHARSET koi8r; USE e; CREATE TABLE t (v TEXT CHARSET utf8mb4); {load}
            SET collation_database=cp1251_general_ci; {load} USE d; ALTER DATABASE d CHARSET latin2; USE e; {load}
            INSERT INTO t VALUES ('after');""")

    def test_load_data_without_backslash_escapes(self):
        plain, slashed = self.write("plain", "a\tb\nc\td\n"), self.write("slashed", "'a\\t'\tb\r\n'c'\td\r\n")
        mode = "SET sql_mode='NO_BACKSLASH_ESCAPES';"
        self.round_trip(f"CREATE TABLE t (a TEXT, b TEXT, c TEXT); {mode}" +
                        f"LOAD DATA INFILE '{plain}' INTO TABLE t (a, b) SET c='x\\';" +
                        f"""LOAD DATA INFILE '{slashed}' INTO TABLE t FIELDS ENCLOSED BY "'" ESCAPED BY ''
                            LINES TERMINATED BY X'0d0a' (a, b)""")
        log = self.server.record(f"SET binlog_format=STATEMENT; {mode} LOAD DATA INFILE '{slashed}' INTO TABLE t")
        self.assert_stops("whether a backslash", f"--local-load={self.folder}", log)

    def test_temporary_table_hides_a_table_only_from_its_own_thread(self):
        log = self.round_trip("""
            CREATE TABLE t (n INT); CREATE TABLE seen (n INT);
            SET pseudo_thread_id=1001; CREATE TEMPORARY TABLE t (n INT); INSERT INTO t VALUES (1);
            SET pseudo_thread_id=1002; INSERT INTO t VALUES (2);
            SET pseudo_thread_id=1003; CREATE TEMPORARY TABLE t (n INT); INSERT INTO t VALUES (3);
            SET pseudo_thread_id=1001; INSERT INTO seen SELECT * FROM t;
            SET pseudo_thread_id=1002; INSERT INTO t VALUES (LENGTH(UUID()));
            SET pseudo_thread_id=1001; DROP TEMPORARY TABLE t;
            SET pseudo_thread_id=1003; DROP TEMPORARY TABLE t;""", binlog_format="MIXED")
        self.assertEqual(harness.convert(stdin=self.server.mysqlbinlog(log)), harness.convert(log))
        self.server.clear()
        self.round_trip("""
            CREATE TABLE t (n INT); SET pseudo_thread_id=1001; CREATE TEMPORARY TABLE t (n INT);
            SET pseudo_thread_id=1002; INSERT INTO t VALUES (2); ALTER TABLE t ADD m INT;
            SET pseudo_thread_id=1001; INSERT INTO t VALUES (1); DROP TEMPORARY TABLE t;""")

    def test_user_variables_in_each_character_set(self):
        workload = "CREATE TABLE t (v BLOB, c TEXT);"
        for charset, in self.server.rows("SELECT character_set_name FROM information_schema.character_sets"):
            workload += f"SET @v=CONVERT('aé表\\\\' USING {charset}); SET @`é`=LEFT(@v,0); SET NAMES latin1;"
            workload += "INSERT INTO t VALUES (@v, COLLATION(@v)); SET NAMES utf8mb4;"
            workload += "INSERT INTO t VALUES (@`é`, COLLATION(@`é`));"
        self.round_trip(workload)

    def test_connection_character_sets(self):
        self.round_trip("""
            CREATE TABLE t (v BLOB); SET character_set_connection=utf16; INSERT INTO t VALUES ('é');
            SET time_zone=_latin1'+01:00'; INSERT INTO t VALUES (FROM_UNIXTIME(0));
            SET binlog_format=ROW; INSERT INTO t VALUES ('é'); SET binlog_format=STATEMENT;
            SET NAMES binary; INSERT INTO t VALUES ('é'); SET NAMES swe7; INSERT INTO t VALUES ('{');
            SET NAMES utf8; INSERT INTO t VALUES ('é');""")

    def test_statements_that_the_server_writes_for_a_latin1_client(self):
        self.round_trip(
            "SET NAMES latin1;" +
            exactly("CREATE TABLE `é` (`ü` VARCHAR(9) DEFAULT 'ö', e ENUM('ß','x'), n INT) SELECT 1 AS n", "latin1") +
            exactly("INSERT INTO `é` (e) VALUES ('ß')", "latin1") + "SET binlog_format=STATEMENT;" +
            exactly("INSERT INTO `é` (e) VALUES ('ß')", "latin1"), binlog_format="ROW")

    def test_drop_that_the_server_writes_for_a_latin1_client(self):
        self.round_trip("SET NAMES latin1;" + exactly("CREATE TABLE `à` (n INT)", "latin1") +
                        exactly("DROP TABLE IF EXISTS `à`", "latin1"))

    def test_view_name_from_a_latin1_client(self):
        self.round_trip("CREATE TABLE t (n INT); INSERT INTO t VALUES (1); SET NAMES latin1;" +
                        exactly("CREATE VIEW `é` (`ü`) AS SELECT n FROM t", "latin1"))

    def test_keyless_twins(self):
        self.round_trip("""
            SET sql_mode='ALLOW_INVALID_DATES';
            CREATE TABLE z (d DOUBLE, f FLOAT, r FLOAT(7,3));
            INSERT INTO z VALUES (0,0,1.234), (-0e0,0,1.234), (0,-0e0,1.234), (-0e0,-0e0,1.234), (0,0,1.234);
            DELETE FROM z WHERE ATAN2(d,-1)<0 AND ATAN2(f,-1)>0; UPDATE z SET r=2 WHERE ATAN2(f,-1)<0;
            CREATE TABLE t (c CHAR(4) CHARSET utf16, b BINARY(3), v VARCHAR(4), a DATE, s TIMESTAMP NULL, g GEOMETRY,
                            y YEAR, e ENUM('2','1',''), m TIME(2), x TEXT, n INT);
            INSERT INTO t VALUES ('a','a','a','0000-00-00',0,POINT(1,2),0,'no','-00:00:00.01','x',1),
                ('A ','a ','a ','2020-02-31',0,POINT(1,2),2000,3,0,'X',1), ('† ','','A','2020-00-00',0,NULL,0,1,0,'',1);
            UPDATE t SET n=2 ORDER BY a DESC; SET binlog_row_image=NOBLOB; UPDATE t SET n=3;
            DELETE FROM t WHERE y=2000;""", "--check-rows", binlog_format="ROW")

    def test_binlog_statements_among_others(self):
        self.round_trip("""
            CREATE TABLE t (id INT PRIMARY KEY, v TEXT); CREATE TABLE a (id INT AUTO_INCREMENT KEY, v TEXT);
            CREATE TRIGGER g AFTER UPDATE ON t FOR EACH ROW INSERT INTO a (v) VALUES (NEW.v);
            SET sql_mode='NO_BACKSLASH_ESCAPES,PIPES_AS_CONCAT', time_zone='+03:00', auto_increment_increment=5;
            SET NAMES latin1; INSERT INTO t VALUES (1,'é'), (2,'b');
            BEGIN; INSERT INTO a (v) VALUES (NOW() || 'é'), (DATABASE()); UPDATE t SET v=UUID();
            INSERT INTO a (v) VALUES (NOW() || 'é'), (DATABASE()); COMMIT;
            UPDATE t SET v=UUID(); INSERT INTO a (v) VALUES (NOW() || 'é'), (DATABASE());
            DELIMITER //
            CREATE PROCEDURE p() BEGIN INSERT INTO a (v) VALUES (';;'); DELETE FROM t WHERE id=1; END//
            DELIMITER ;
            CALL p();""", "--check-rows", binlog_format="MIXED")

    def test_target_session_with_other_defaults(self):
        mode = "ORACLE,EMPTY_STRING_IS_NULL" if self.server.mariadb else "ANSI"
        workload = """
            CREATE TABLE p (id INT PRIMARY KEY, c CHAR(3), s TIMESTAMP NULL);
            CREATE TABLE c (p INT, FOREIGN KEY (p) REFERENCES p (id) ON DELETE CASCADE);
            INSERT INTO p VALUES (1,'','2020-01-01'), (2,'é\\\\','2020-01-01'); INSERT INTO c VALUES (1), (2);
            DELETE FROM p WHERE id=1; UPDATE p SET c=CONCAT(c,'x');"""
        session = f"""SET sql_mode='{mode},NO_BACKSLASH_ESCAPES,PAD_CHAR_TO_FULL_LENGTH', autocommit=0, NAMES cp1251,
                      time_zone='-07:00', foreign_key_checks=0, auto_increment_increment=7;\n"""
        for binlog_format in ["ROW", "STATEMENT"]:
            self.server.clear()
            self.round_trip(workload, binlog_format=binlog_format, styles=STYLES[:2], before_replay=session)

    def test_oracle_mode(self):
        if not self.server.mariadb:
            self.skipTest("MariaDB only")
        self.round_trip("""
            SET sql_mode='ORACLE,EMPTY_STRING_IS_NULL'; CREATE TABLE t (n NUMBER(5) CHECK (n>0), v VARCHAR2(9), d DATE);
            SET @v=LEFT('a',0); INSERT INTO t VALUES (1, 'a' || NULL, '2020-01-01 10:00:00'), (2, @v, NULL);
            SET check_constraint_checks=0; INSERT INTO t VALUES (-1, '', NULL), (-3, '', NULL);
            INSERT INTO t VALUES (-2, LENGTH(UUID()), NULL);
            SET check_constraint_checks=1, binlog_alter_two_phase=1; ALTER TABLE t ADD w INT DEFAULT 4;
            INSERT INTO t (n) VALUES (LENGTH(UUID()));""", binlog_format="MIXED")

    def test_rolled_back_branch_keeps_what_it_did_without_transactions(self):
        self.round_trip("""
            CREATE TABLE t (n INT); CREATE TABLE m (n INT) ENGINE=MyISAM;
            XA START 'x'; INSERT INTO t VALUES (1); INSERT INTO m SELECT * FROM t; XA END 'x'; XA PREPARE 'x';
            XA ROLLBACK 'x';
            XA START 'y'; INSERT INTO t VALUES (2); INSERT INTO m SELECT * FROM t; XA END 'y'; XA ROLLBACK 'y';
            BEGIN; SAVEPOINT s; INSERT INTO t VALUES (3); INSERT INTO m SELECT * FROM t; ROLLBACK TO s; COMMIT;""")

    def test_setting_of_a_skipped_statement_is_not_made_inside_a_transaction(self):
        log = self.server.record("""
            SET binlog_format=STATEMENT, explicit_defaults_for_timestamp=1; CREATE DATABASE e;
            CREATE TABLE e.t (s TIMESTAMP); DROP DATABASE e; SET sql_log_bin=0; CREATE TABLE t (n INT);
            SET sql_log_bin=1; INSERT INTO t VALUES (1);""")
        self.server.replay(harness.convert("--format=sql", "--database=d", log))
        self.assertEqual(self.server.rows("SELECT n FROM d.t"), [["1"], ["1"]])
        self.server.clear()
        self.round_trip("""
            SET explicit_defaults_for_timestamp=1; CREATE TABLE t (s TIMESTAMP NULL); INSERT INTO t VALUES (NULL);
            SET explicit_defaults_for_timestamp=0; BEGIN; INSERT INTO t VALUES (NULL);
            CREATE TEMPORARY TABLE u (s TIMESTAMP); INSERT INTO u VALUES (NULL); INSERT INTO t SELECT * FROM u;
            COMMIT;""")

    def test_large_transaction_whose_last_rows_need_binlog(self):
        self.round_trip("""
            CREATE TABLE t (id INT PRIMARY KEY, v LONGBLOB); CREATE TABLE u (n INT);
            CREATE TRIGGER g BEFORE INSERT ON u FOR EACH ROW SET NEW.n=NEW.n+1; INSERT INTO t VALUES (0,'');
            BEGIN; INSERT INTO t VALUES (1,REPEAT(X'000d0a5c27ff1a3b0a',1100000)), (2,REPEAT('é',600000));
            INSERT INTO u VALUES (1); COMMIT;""", binlog_format="ROW")

    def test_guards_stop_before_any_change(self):
        self.server.execute("CREATE TABLE t (id INT PRIMARY KEY, a INT, b INT)")
        schema = self.write("schema.sql", self.server.dump("--no-data", "--skip-dump-date"))
        log = self.server.record("INSERT INTO t VALUES (1,2,3)")
        for change, why in [("CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW SET NEW.a=0", "has a trigger"),
                            ("DROP TRIGGER g; ALTER TABLE t MODIFY a INT AFTER b", "other columns"),
                            ("DROP TABLE t", "is missing")]:
            self.server.execute(change)
            for style in STYLES[:2]:
                self.assert_replay_stops(harness.convert(*style, "--schema", schema, log), why)

    def log_names(self):
        if self.flavor == "mysql57":
            self.skipTest("no metadata")
        self.server.execute("SET GLOBAL binlog_row_metadata=FULL")
        self.addCleanup(self.server.execute, "SET GLOBAL binlog_row_metadata=DEFAULT")

    def test_guards_are_repeated_for_a_table_that_takes_a_guarded_name(self):
        if self.server.mariadb:
            self.skipTest("its table maps tell of triggers")
        self.log_names()
        setup = """CREATE TABLE t (n INT); CREATE TABLE u (n INT);
                   CREATE TRIGGER g BEFORE INSERT ON u FOR EACH ROW SET NEW.n=NEW.n+1"""
        self.server.execute(setup)
        log = self.server.record("INSERT INTO t VALUES (1); RENAME TABLE t TO old, u TO t; INSERT INTO t VALUES (1)")
        self.server.clear()
        self.server.execute(setup)
        with self.assertRaisesRegex(servers.Failure, "d.t has a trigger"):
            self.server.replay(harness.convert("--format=sql", log))

    def test_trigger_made_after_the_guard(self):
        self.log_names()
        self.server.execute("CREATE TABLE t (n INT)")
        log = self.server.record("""
            INSERT INTO t VALUES (1); CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW SET NEW.n=NEW.n+1;
            INSERT INTO t VALUES (1); ALTER TABLE t ADD m INT; RENAME TABLE t TO u; INSERT INTO u VALUES (2,0)""")
        self.server.execute("DROP TABLE u; CREATE TABLE t (n INT)")
        self.server.replay(harness.convert("--format=sql", log))
        self.assertEqual(self.server.rows("SELECT n FROM d.u"), [["1"], ["2"], ["3"]])

    def test_guard_of_a_table_known_only_from_metadata(self):
        self.log_names()
        self.server.execute("CREATE TABLE t (id INT PRIMARY KEY, a INT AS (id+1))")
        log = self.server.record("INSERT INTO t (id) VALUES (1)")
        self.server.execute("DELETE FROM t")
        self.assert_replay_stops(harness.convert("--format=sql", log), "generated columns")

    def test_check_rows_stops_at_a_drifted_row(self):
        self.server.execute("CREATE TABLE t (id INT PRIMARY KEY, v TEXT); INSERT INTO t VALUES (1,'a'), (2,'b,c')")
        schema = self.write("schema.sql", self.server.dump("--no-data", "--skip-dump-date"))
        log = self.server.record("UPDATE t SET v='new'")
        self.server.execute("REPLACE INTO t VALUES (1,'a'), (2,'B,c')")
        for options in [[], ["--rows=binlog"], ["--merge=9"], ["--merge=9", "--rows=binlog"]]:
            script = harness.convert("--format=sql", "--check-rows", *options, "--schema", schema, log)
            self.assert_replay_stops(script, "row changed or missing in d.t: `id`=2")


class Gtids(ScriptTest):
    @classmethod
    def server_options(cls):
        return [] if cls.flavor.startswith("mariadb") else ["--gtid-mode=ON", "--enforce-gtid-consistency"]

    def executed(self):
        return self.server.rows("SELECT @@GLOBAL." + ("gtid_binlog_pos" if self.server.mariadb else "gtid_executed"))

    def forget_gtids(self):
        self.server.clear()
        self.server.rows("RESET BINARY LOGS AND GTIDS" if self.flavor in ("mysql84", "mysql9") else "RESET MASTER")

    def test_merging_keeps_engines_apart(self):
        self.round_trip("""CREATE TABLE t (n INT); CREATE TABLE m (n INT) ENGINE=MyISAM;
                           INSERT INTO t VALUES (1); INSERT INTO m VALUES (2); INSERT INTO t VALUES (3)""",
                        binlog_format="ROW")

    def test_kept_gtids_are_the_sources(self):
        self.forget_gtids()
        copies = "CREATE TABLE c SELECT * FROM t; CREATE TABLE n SELECT * FROM t LIMIT 0;" * (self.flavor != "mysql57")
        log = self.server.record(f"""
            CREATE TABLE t (id INT PRIMARY KEY, v TEXT); INSERT INTO t VALUES (1,'a'); {copies}
            XA START 'x'; INSERT INTO t VALUES (2,'b'); XA END 'x'; XA PREPARE 'x'; XA COMMIT 'x';
            XA START 'y'; INSERT INTO t VALUES (3,'c'); XA END 'y'; XA PREPARE 'y'; XA ROLLBACK 'y';
            CREATE TRIGGER g BEFORE UPDATE ON t FOR EACH ROW SET NEW.v=CONCAT(NEW.v,'!'); UPDATE t SET v='z';
            SET binlog_format=STATEMENT; SET NAMES latin1; INSERT INTO t VALUES (4,'é');""")
        log = self.write("log", log.read_bytes())
        expected, executed = self.server.snapshot(), self.executed()
        for style in [["--format=sql"], ["--format=sql", "--annotate", "--check-rows"], ["--format=osp", "--annotate"],
                      ["--format=sql", "--rows=binlog"]]:
            with self.subTest(style=style):
                self.forget_gtids()
                self.replay(harness.convert(*style, "--keep-gtids", log), style)
                self.assertEqual(self.executed(), executed)
                servers.compare(self.server.snapshot(), expected)
        for style in STYLES:
            with self.subTest(style=style, keep=False):
                self.server.clear()
                self.replay(harness.convert(*style, log), style)
                servers.compare(self.server.snapshot(), expected)


if __name__ == "__main__":
    servers.main()
