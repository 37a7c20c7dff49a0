#!/usr/bin/env python3
"""Filters and --omit-column, where a change reaches a table or a column under another name."""
import servers
from servers import harness

SHOP = """SET GLOBAL log_bin_trust_function_creators = 1;
CREATE TABLE top (id INT PRIMARY KEY); CREATE TABLE apart (id INT); CREATE TABLE feeder (id INT);
CREATE TABLE parent (id INT PRIMARY KEY, note INT, top INT, FOREIGN KEY (top) REFERENCES top (id) ON DELETE CASCADE);
CREATE TABLE t (id INT, p INT, FOREIGN KEY (p) REFERENCES parent (id) ON DELETE CASCADE ON UPDATE CASCADE);
CREATE VIEW near AS SELECT * FROM t; CREATE VIEW far AS SELECT * FROM near;
CREATE PROCEDURE fill(n INT) INSERT INTO t VALUES (n, NULL);
CREATE TRIGGER feed AFTER INSERT ON feeder FOR EACH ROW CALL fill(NEW.id);
DELIMITER //
CREATE FUNCTION f(n INT) RETURNS INT DETERMINISTIC BEGIN INSERT INTO near VALUES (n, NULL); RETURN n; END//
DELIMITER ;
INSERT INTO top VALUES (1); INSERT INTO parent VALUES (1, 0, NULL), (2, 0, NULL), (3, 0, 1), (4, 0, NULL);
INSERT INTO t VALUES (1, 1), (2, 2), (3, 3), (4, 4)"""


class Indirect(servers.ServerTest):
    def schema(self):
        """A dump that describes the start of the next log, whenever that is."""
        return self.write("schema.sql", self.server.dump("--no-data", "--skip-dump-date"))

    def test_a_table_filter_stops_at_just_those_statements_that_change_its_table(self):
        self.server.execute(SHOP)
        saved = self.folder / "saved.sql"
        harness.run("-s", self.schema(), "--save-schema", saved, self.server.record("DO 0"))
        for statement, way in [
                ("INSERT INTO far VALUES (5, NULL)", "the view d.near"),
                ("INSERT INTO feeder VALUES (6)", "the procedure d.fill"),
                ("INSERT INTO apart VALUES (f(7))", "the view d.near"),
                ("DELETE FROM parent WHERE id = 1", "a foreign key to d.parent"),
                ("UPDATE parent SET `id` = 20 WHERE id = 2", "a foreign key to d.parent"),
                ("DELETE FROM top", "a foreign key to d.parent"),
                ("UPDATE parent SET note = 1 WHERE id = 4", None),
                ("SET foreign_key_checks = 0; DELETE FROM parent WHERE id = 4", None),
                ("INSERT INTO apart SELECT id FROM far; DELETE FROM feeder", None),
                ("RENAME TABLE far TO v; DELETE FROM v WHERE id = 5", "the view d.near"),
                ("DROP TRIGGER feed; INSERT INTO feeder VALUES (8)", None)]:
            with self.subTest(statement):
                before = self.server.rows("SELECT * FROM d.t")
                log = self.server.record(f"SET binlog_format = STATEMENT; {statement}")
                self.assertEqual(self.server.rows("SELECT * FROM d.t") != before, way is not None)
                for schema in (self.folder / "schema.sql", saved):
                    done = harness.run("-s", schema, "-t", "t", log, status=1 if way else 0)
                    self.assertNotIn(b"INSERT", done.stdout)
                    if way:
                        self.assertIn(f"selected d.t through {way}", done.stderr.decode())

    def test_selecting_the_named_table_too_replays_the_change(self):
        self.server.execute(SHOP)
        dump = self.server.dump()
        arguments = "-fsql", "-s", self.schema(), "-t", "t", self.server.record(
            "SET binlog_format = STATEMENT; INSERT INTO feeder VALUES (6); DROP TRIGGER feed; DROP TABLE apart")
        expected = self.server.rows("SELECT * FROM d.t")
        self.assert_stops("also select the table", "--stop-before=DROP TABLE", *arguments)
        self.server.replay(dump)
        self.server.replay(harness.convert("-t", "feeder", *arguments))
        self.assertEqual(self.server.rows("SELECT * FROM d.t"), expected)

    def test_cascades_are_named_to_the_last_table(self):
        self.server.execute(SHOP)
        arguments = "-s", self.schema(), self.server.record("DELETE FROM top")
        if b"`d`.`t`" in harness.convert(*arguments):
            self.skipTest("cascades are logged")
        self.assert_stops("cascaded.* d.parent and d.t", "--undo", *arguments)
        self.assertRegex(harness.run("-fjson", "-t", "t", "--where=id=3", *arguments).stderr,
                         rb"deletes from d\.top may have cascaded to d\.t through")

    def test_an_omitted_column_is_followed(self):
        row = "VALUES ('public', 'secret')"
        self.server.execute("CREATE TABLE u (name TEXT, ssn TEXT); CREATE TABLE other LIKE u")
        arguments = "-fjson", "-s", self.schema(), self.server.record(f"""
            INSERT INTO u {row}; INSERT INTO other VALUES ('kept', 'kept');
            CREATE TABLE _u_gho LIKE u; INSERT INTO _u_gho SELECT * FROM u;
            CREATE TABLE fresh (name TEXT, ssn TEXT, n INT); INSERT INTO fresh SELECT *, 1 FROM u;
            CREATE TABLE backup AS SELECT * FROM u;
            CREATE TABLE audit (name TEXT, ssn TEXT);
            CREATE TRIGGER g AFTER INSERT ON u FOR EACH ROW INSERT INTO audit VALUES (NEW.name, NEW.ssn);
            INSERT INTO u {row};
            DROP TRIGGER g; RENAME TABLE u TO old, fresh TO u; INSERT INTO old {row};
            ALTER TABLE old CHANGE ssn tax TEXT FIRST, RENAME TO w; INSERT INTO w (name, tax) VALUES ('public', NULL);
            UPDATE w SET tax = 'secret'""")
        for pattern in (r"d\.u\.ssn", r"d\.w\.tax"):
            rows = [row for row in harness.json_lines("--omit-column", pattern, *arguments) if "after" in row]
            self.assertNotIn("secret", str(rows))
            self.assertEqual({row["table"] for row in rows if row["after"]["name"] == "public"},
                             {"u", "_u_gho", "fresh", "backup", "audit", "old", "w"})
            self.assertIn({"name": "kept", "ssn": "kept"}, [row["after"] for row in rows])

    def test_an_omitted_column_stops_what_cannot_be_followed(self):
        self.server.execute("""CREATE TABLE u (name TEXT, ssn TEXT); CREATE VIEW v AS SELECT * FROM u;
            CREATE TABLE inbox (value TEXT); CREATE TABLE audit (name TEXT, was TEXT);
            CREATE TRIGGER g AFTER INSERT ON inbox FOR EACH ROW INSERT INTO u VALUES ('', NEW.value);
            CREATE PROCEDURE keep(a TEXT, b TEXT) INSERT INTO audit VALUES (a, b);
            CREATE TRIGGER h AFTER DELETE ON u FOR EACH ROW CALL keep(OLD.name, OLD.ssn)""")
        options = "-fjson", "-s", self.schema(), r"--omit-column=d\.u\.ssn"
        for style, statement, cause, remedy in [
                ("STATEMENT", "INSERT INTO v VALUES ('', 'secret')", "through the view d.v", "--exclude-table=v|u"),
                ("STATEMENT", "INSERT INTO inbox VALUES ('secret')", "the trigger d.g", "--exclude-table=inbox|u"),
                ("ROW", "DELETE FROM u", "reads the omitted column", r"--omit-column=d\.audit\.was")]:
            log = self.server.record(f"SET binlog_format = {style}; {statement}")
            done = self.assert_stops(cause, *options, log)
            self.assertNotIn(b"secret", done.stdout + done.stderr + harness.convert(remedy, *options, log))


if __name__ == "__main__":
    servers.main()
