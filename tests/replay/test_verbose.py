#!/usr/bin/env python3
"""Saved `mysqlbinlog --base64-output=DECODE-ROWS -v` text replays exactly, or stops for a loss that it has."""
import re
import sys
from collections import defaultdict
from types import SimpleNamespace

import check
import servers
from servers import harness

ESCAPE = "may be one byte or those four characters"
# What a case has to hold for its text to have lost something, and how the message says what.
LOSSES = {
    r"\bFLOAT|REAL_AS_FLOAT": "six digits of each FLOAT",
    r"\bVECTOR": "each number in a VECTOR",
    r"\bJSON\b": "JSON without its types|cannot print",
    r"\b(GEOMETRY|POINT)\b": "cannot print",
    r"\bON (DELETE|UPDATE) (CASCADE|SET NULL)": "whether foreign keys were checked",
    "mysql56.temporal.format": "the input ends inside an event",  # mariadb-binlog itself fails on such rows.
}
FORMS = {"-v": ["--base64-output=DECODE-ROWS", "-v"], "-vv": ["--base64-output=DECODE-ROWS", "-vv"]}


def verbose_text(server, form, *logs):
    return servers.attempt(servers.tool(server.flavor, "mysqlbinlog"), "--no-defaults", *FORMS[form], *logs).stdout


class Cases(servers.ServerTest):
    @classmethod
    def setUpClass(cls):
        pass

    def setUp(self):
        pass

    def replays(self, trial, form, window):
        """True if the text replays exactly, False if it stops for its loss."""
        options = [f"--schema={trial.schema}"] if window else []
        text = verbose_text(trial.source, form, *trial.logs[window:])
        done = harness.run("--format=sql", *options, stdin=text, status=(0, 1))
        if done.returncode == 0:
            trial.replay(done.stdout, window, len(trial.logs))
            return True
        said = done.stderr.decode(errors="replace").splitlines()[-1]
        workload = trial.case.setup + trial.case.window
        losses = [message for sign, message in LOSSES.items() if re.search(sign, workload, re.I)]
        if trial.source.mariadb:
            losses.append(ESCAPE)
        if window:
            losses.append("fewer columns than its definition")
        if form == "-v":
            losses.append("need BINLOG statements")
        self.assertRegex(said, "|".join(losses) if losses else "it has no loss")
        self.assertFalse(trial.case.name in ("integers", "temporal", "enum-set-bit"), said)
        return False

    def test_cases(self):
        groups, exact, stopped = defaultdict(list), [], []
        for case in map(check.Case.read, sorted((servers.HERE / "cases").glob("*.sql"))):
            if case.runs_on(self.flavor) and "ROW" in (case.header["formats"] or ["ROW"]):
                groups[tuple(case.header["server"])].append(case)
        for options, cases in groups.items():
            with check.server_pair(self.flavor, options) as pair:
                for case in cases:
                    trial = check.Trial(case, "ROW", *pair, SimpleNamespace())
                    for form, window in [("-v", 0), ("-vv", 0)] + [("-v", 1)] * bool(case.window):
                        with self.subTest(case=case.name, form=form, window=window):
                            replayed = self.replays(trial, form, window)
                            if (form, window) == ("-v", 0):
                                (exact if replayed else stopped).append(case.name)
        print(f"{self.flavor}: -v text of {len(exact)} cases replays exactly; {len(stopped)} stop: {' '.join(stopped)}",
              file=sys.stderr)


class Text(servers.ServerTest):
    def replay_all(self, text, *options):
        expected = self.server.snapshot()
        script = harness.convert("--format=sql", *options, stdin=text)
        self.server.clear()
        self.server.replay(script)
        servers.compare(self.server.snapshot(), expected)

    def test_every_byte_in_a_statement_of_many_events(self):
        rows = ",".join(f"({number}, 0x27{number % 256:02x}5c27, REPEAT(0x{number % 256:02x}, {number}))"
                        for number in range(600))
        log = self.server.record("CREATE TABLE t (id INT PRIMARY KEY, s VARBINARY(9), b BLOB);"
                                 f"INSERT INTO t VALUES {rows}; UPDATE t SET b = s WHERE id % 2")
        for form in FORMS:
            text = verbose_text(self.server, form, log)
            self.assertGreater(text.count(b"Write_rows"), 5)
            self.assertEqual(harness.convert(stdin=text), harness.convert(log))
        self.replay_all(text)

    def test_a_string_that_spells_an_escape(self):
        log = self.server.record(r"CREATE TABLE t (s VARBINARY(20)); INSERT INTO t VALUES ('a\\x0ab'), ('a\nb')")
        text = verbose_text(self.server, "-v", log)
        if self.server.mariadb:
            self.assert_stops(ESCAPE, stdin=text)
        else:
            self.replay_all(text)

    def test_comments_alone_give_binlog_statements(self):
        self.server.execute("CREATE TABLE t (i MEDIUMINT UNSIGNED PRIMARY KEY, c CHAR(100) CHARSET utf8mb4, y YEAR,"
                            "d DECIMAL(30, 11), e ENUM('a', 'b'), s SET('a', 'b'), b BIT(11), t TIME(3), r DOUBLE,"
                            "w DATETIME(1), z TIMESTAMP(5) NULL, a DATE, v VARCHAR(300), l MEDIUMTEXT)")
        log = self.server.record("INSERT INTO t VALUES (16777215, 'é', 2001, -1234567890123.00000000001, 'b', 'a,b',"
                                 "1025, '-1:2:3.004', 1e-300, NOW(1), NOW(5), '2020-01-02', 'v', 'l');"
                                 "UPDATE t SET v = NULL")
        expected = self.server.snapshot()
        self.server.execute("DELETE FROM t")
        self.assert_stops("need BINLOG statements", stdin=verbose_text(self.server, "-v", log))
        self.server.replay(harness.convert("--format=sql", stdin=verbose_text(self.server, "-vv", log)))
        servers.compare(self.server.snapshot(), expected)

    def test_lossy_json_and_float_come_close(self):
        log = self.server.record(r"""CREATE TABLE t (j JSON, f FLOAT); INSERT INTO t VALUES ('"it''s"', 0.5), ('7', 0),
            ('{"a": [1, -2, 18446744073709551615, 0.25, true, null, [], {}], "b": {"": "\\"\\u0001é,]"}}', -1e10)""")
        text = verbose_text(self.server, "-v", log)
        self.assert_stops("--allow=lossy", stdin=text)
        self.replay_all(text, "--allow=lossy")

    def test_a_dump_with_a_column_that_the_rows_lack(self):
        self.server.execute("CREATE TABLE t (id INT PRIMARY KEY, name TEXT)")
        text = verbose_text(self.server, "-v", self.server.record("INSERT INTO t VALUES (1, 'Ann')"))
        self.server.execute("ALTER TABLE t ADD email TEXT AFTER id")
        schema = self.write("schema.sql", self.server.dump("--no-data", "--skip-dump-date"))
        self.assert_stops("fewer columns than its definition", "--schema", schema, stdin=text)

    def test_options_of_mysqlbinlog(self):
        log = self.server.record("CREATE TABLE t (i INT); INSERT INTO t VALUES (1); CREATE TABLE u (i INT)")
        for option in "--hexdump", "--disable-log-bin", "--set-charset=utf8", "--database=d", "-vv":
            self.assertEqual(harness.convert(stdin=self.server.mysqlbinlog(option, log)), harness.convert(log), option)
        self.assertEqual(harness.convert(stdin=self.server.mysqlbinlog("--database=other", log)), b"")
        self.assert_stops("--short-form", stdin=self.server.mysqlbinlog("--short-form", log))
        text = self.server.mysqlbinlog("--rewrite-db=d->e", log)
        if self.flavor in ("mysql57", *servers.MARIADBS):  # Their tools leave the old checksum on a table map.
            self.assert_stops("comes from mysqlbinlog --rewrite-db", stdin=text)
        else:
            self.assertEqual(harness.convert(stdin=text), harness.convert("--rewrite-db=d->e", log))

    def test_alter_database_without_a_name(self):
        log = self.server.record("CREATE DATABASE other; CREATE TABLE t (i INT); USE other;"
                                 "ALTER DATABASE CHARACTER SET latin2")
        text = self.server.mysqlbinlog(log)
        if re.search(rb"^use `other`", text, re.M):
            self.assertEqual(harness.convert(stdin=text), harness.convert(log))
        else:
            self.assert_stops("names no database", stdin=text)

    def test_create_select_without_backslash_escapes(self):
        for binlog_format in "ROW", "STATEMENT":
            with self.subTest(binlog_format):
                self.server.clear()
                log = self.server.record(
                    f"SET binlog_format = {binlog_format}; CREATE TABLE m (i INT);"
                    "CREATE FUNCTION f() RETURNS INT DETERMINISTIC RETURN 1;"
                    "SET sql_mode = 'NO_BACKSLASH_ESCAPES', @v = 2;\n"
                    r"CREATE TABLE t (s VARCHAR(9) DEFAULT 'a\' COMMENT 'it''s') SELECT 'b\' AS u, f() AS n, @v AS v;"
                    "\nINSERT INTO t (u) VALUES ('c\\')")
                text = self.server.mysqlbinlog(log)
                self.assertEqual(harness.convert(stdin=text), harness.convert(log))
                self.replay_all(text)


if __name__ == "__main__":
    servers.main()
