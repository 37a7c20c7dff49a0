#!/usr/bin/env python3
"""Definitions and positions from what is not one clean mysqldump file."""
import gzip
import json
import re
import unittest

import harness
from harness import TESTDATA, Log, convert, json_lines, run

BACKUPS = TESTDATA / "backups"
SERIES = TESTDATA / "mysql84" / "series"
DUMP = (TESTDATA / "mysql84" / "series-dump.sql").read_text(errors="replace")
LOG, POSITION = re.search(r"_LOG_FILE='(.*)', \w+_LOG_POS=(\d+)", DUMP).groups()
GTIDS = re.search(r"GTID_PURGED=.*'(.*)';", DUMP)[1]
OTHER_GTIDS = "00000000-0000-0000-0000-000000000001:1-5"
TABLES = {match[1]: match[0] for match in re.finditer(r"CREATE TABLE `(\w+)` \(.*?;\n", DUMP, re.S)}
BARE = "CREATE TABLE `t` (\n  `id` int,\n  `price` int\n) ENGINE=InnoDB DEFAULT CHARSET=latin1;\n"


def inserts(*databases, columns="ii"):
    log = Log()
    for number, database in enumerate(databases):
        log.begin().table_map("t", columns, database, 100 + number).insert([1] * len(columns)).commit()
    return bytes(log)


def last_columns(*arguments, **options):
    return [list(change["after"])[-1] for change in json_lines(*arguments, **options) if "after" in change]


class RealBackups(harness.TestCase):
    """Their log has one row in each table before them, and one after."""

    ROWS = [{"id": 4000000002, "kind": "c\\n"}, {"age": 2}]

    def rows(self, *options):
        return [change["after"] for change in json_lines(*options, BACKUPS / "bin.000002")]

    def test_mydumper(self):
        self.assertEqual(self.rows("--schema", BACKUPS / "mydumper")[2:], self.ROWS)
        self.assertEqual(self.rows("--from-dump", BACKUPS / "mydumper"), self.ROWS)

    def test_mydumper_has_the_triggers_and_runs_no_routine(self):
        saved = self.folder / "saved.sql"
        self.rows("--schema", BACKUPS / "mydumper", "--save-schema", saved)
        self.assertRegex(saved.read_text(), r"CREATE TRIGGER `shop`.`stamp` BEFORE INSERT ON `shop`.`t`")

    def test_mariadb_backup(self):
        physical = BACKUPS / "mariadb-backup"
        for path in physical, physical / "xtrabackup_binlog_info":
            self.assertEqual(self.rows("--from-dump", path, "--schema", BACKUPS / "mydumper"), self.ROWS)
        self.assert_stops("physical backup has no definitions.*--from-dump", "--schema", physical)

    def test_show_create_table_as_it_is_pasted(self):
        for form in "boxed", "vertical", "batch":
            text = (BACKUPS / f"{form}.txt").read_text()
            for saved in [text, text.replace("\n", " \r\n").expandtabs(), text.encode("utf-16"), text.rstrip(),
                          f"mysql> show create table t;\n{text}1 row in set (0.00 sec)\n\nmysql> "]:
                with self.subTest(saved=saved):
                    self.assertEqual(self.rows("--schema", self.write("pasted", saved))[2], self.ROWS[0])


class Layouts(harness.TestCase):
    """Those of other versions and tools, filled with the facts of one mysqldump file."""

    def assert_like_the_dump(self, path, *options):
        self.assertEqual(json_lines("--from-dump", path, *options, SERIES / "bin.000002", SERIES / "bin.000003"),
                         json_lines("--from-dump", TESTDATA / "mysql84" / "series-dump.sql", SERIES))

    def mydumper(self, metadata):
        self.write("mydumper_0-schema-create.sql", "CREATE DATABASE `shop`;\n")
        for name, sql in TABLES.items():
            self.write(f"mydumper_0.{name}-schema.sql.gz", gzip.compress(sql.encode()))
        self.write("mydumper_0.orders.00000.sql", "INSERT INTO orders VALUES ('never read")
        self.write("metadata", metadata)
        return self.folder

    def shell(self, **facts):
        self.write("@.json", json.dumps({
            "basenames": {"binlogFile": "x"}, "binlogFile": LOG, "binlogPosition": int(POSITION), "consistent": True,
            "gtidExecuted": f"{OTHER_GTIDS},\n{GTIDS}", "begin": "2024-02-12 14:31:30", **facts}, indent=2))
        self.write("@.done.json", json.dumps({"end": "2024-02-12 14:31:31"}))
        for name, sql in TABLES.items():
            self.write(f"shop@{name}.sql", "-- MySQLShell dump 2.0.1\n--\n"
                       f"-- Host: localhost    Database: shop    Table: {name}\n{sql}")
        return self.folder

    def test_each_form_of_mydumpers_metadata(self):
        for place in [
                f"SHOW MASTER STATUS:\n\tLog: {LOG}\n\tPos: {POSITION}\n\tGTID:{OTHER_GTIDS},\n{GTIDS}\n\n"
                "SHOW SLAVE STATUS:\n\tHost: db1\n\tLog: bin.000002\n\tPos: 99999\n\tGTID:\n",
                f"[master]\nFile = {LOG}\nPosition = {POSITION}\nExecuted_Gtid_Set = {GTIDS}\n",
                '[replication]\nSOURCE_LOG_FILE = "bin.000002"\nSOURCE_LOG_POS = 99999\n'
                f'[source]\n# executed_gtid_set = "{GTIDS}"\n# SOURCE_LOG_FILE = "{LOG}"\n'
                f"# SOURCE_LOG_POS = {POSITION}\n[`shop`.`orders`]\nrows = 2\n"]:
            self.assert_like_the_dump(self.mydumper(
                f"# Started dump at: 2024-02-12 14:31:30\n{place}\n# Finished dump at: 2024-02-12 14:31:31\n"))

    def test_mysql_shell(self):
        self.assert_like_the_dump(self.shell())
        binlog = {"file": LOG, "position": int(POSITION), "gtidExecuted": GTIDS}
        self.assert_like_the_dump(self.shell(binlogFile="", binlogPosition=0, source={"binlog": binlog},
                                             sizes={"shop": {"file": 1, "position": 2}}))

    def test_a_dump_without_one_end_gives_only_definitions(self):
        self.assert_stops("not consistent", "--from-dump", self.shell(consistent=False), SERIES)
        self.assert_stops("not consistent", "--from-dump", self.shell(gtidExecutedInconsistent=True), SERIES)
        (self.shell() / "@.done.json").unlink()
        self.assert_stops("no finished dump", "--from-dump", self.folder, SERIES)
        self.assertIn(b"`city`", convert("--schema", self.folder, SERIES / "bin.000003"))

    def test_xtrabackup(self):
        info = self.write("xtrabackup_binlog_info", f"{LOG}\t{POSITION}\t{OTHER_GTIDS},\n{GTIDS}\n")
        self.assert_like_the_dump(info, "--schema", TESTDATA / "mysql84" / "schema.sql")

    def test_a_physical_backup_without_a_position(self):
        self.write("xtrabackup_binlog_info", "")
        self.assert_stops("no log and position", "--from-dump", self.folder, SERIES)

    def test_a_directory_of_something_else(self):
        self.write("schema.sql", BARE)
        self.assert_stops("no table definitions.*give each with --schema", "--schema", self.folder)

    def test_a_dump_with_its_warnings_and_a_prompt(self):
        noise = ("root@db1:~# mysqldump -p shop 2>&1\nmysqldump: [Warning] Using a password can be insecure.\n"
                 "Warning: A partial dump will include GTIDs. If you don't want that, pass --set-gtid-purged=OFF. \n"
                 "In order to ensure a consistent backup of the database, pass --single-transaction. \n")
        self.assert_like_the_dump(self.write("dump.sql", noise + DUMP))
        failed = self.write("dump.sql", DUMP + "mysqldump: Got error: 2013: Lost connection\n")
        self.assertIn(b"may not be whole", run("--schema", failed).stderr)

    def test_a_dump_as_editors_save_it(self):
        ascii_only = DUMP.encode("ascii", "replace").decode()
        for saved in DUMP.replace("\n", " \t\r\n").expandtabs(), ("\ufeff" + ascii_only).encode("utf-16-be"):
            self.assert_like_the_dump(self.write("dump.sql", saved))
        self.assert_stops("lines end in CR alone", "--schema", self.write("dump.sql", DUMP.replace("\n", "\r")))


class Databases(harness.TestCase):
    def test_the_header_or_the_name_of_a_file_gives_the_database(self):
        pasted = "| t | " + BARE.replace(";", " |")
        for name, text in [
                ("shop.t-schema.sql", BARE), ("a.sql", "-- phpMyAdmin SQL Dump\n--\n-- Datenbank: `shop`\n--\n" + BARE),
                ("a.sql", "/*\r\n Navicat Premium Data Transfer\r\n Source Schema   : shop\r\n*/\r\n" + BARE),
                ("a.txt", "MariaDB [shop]> show create table t;\n" + pasted),
                ("a.txt", "mysql> use crm\nDatabase changed\nmysql> SHOW CREATE TABLE `shop`.t\\G\n" + pasted)]:
            with self.subTest(text):
                self.assertEqual(last_columns("-s", self.write(name, text), stdin=inserts("crm", "shop")),
                                 ["@2", "price"])

    def test_two_candidates_stop_the_run_until_one_is_named(self):
        bare, log = self.write("bare.sql", BARE), inserts("shop", "crm", "shop")
        self.assert_stops("in crm or in shop.*--schema-database", "-s", bare, stdin=log)
        self.assertEqual(last_columns("-s", bare, "--schema-database=crm", stdin=log), ["@2", "price", "@2"])
        self.assertEqual(last_columns("-s", bare, "--schema-database=crm", "--schema-database=shop", stdin=log),
                         ["price"] * 3)

    def test_two_definitions_of_one_name_need_their_databases(self):
        other = BARE.replace("price", "age")
        self.assert_stops("both.sql:5: .*second definition of t.*USE", "-s", self.write("both.sql", BARE + other))
        both = self.write("both.sql", f"USE shop;\n{BARE}USE crm;\n{other}")
        self.assertEqual(last_columns("-s", both, stdin=inserts("shop", "crm")), ["price", "age"])

    def test_a_table_that_does_not_fit_is_no_candidate(self):
        logs = [self.write("a", inserts("crm", columns="iii")), self.write("b", inserts("shop"))]
        self.assertEqual(last_columns("--allow=gaps", "-s", self.write("bare.sql", BARE), *logs, logs[0]),
                         ["@3", "price", "@3"])

    def test_a_saved_schema_remembers_who_took_a_definition(self):
        saved = self.folder / "saved.sql"
        run("-s", self.write("bare.sql", BARE), "--save-schema", saved, stdin=inserts("shop"))
        self.assertEqual(last_columns("-s", saved, stdin=inserts("shop")), ["price"])
        self.assert_stops("in crm or in shop", "-s", saved, stdin=inserts("crm"))
        self.assertEqual(last_columns("-s", saved, "--schema-database=crm", stdin=inserts("crm")), ["price"])


if __name__ == "__main__":
    unittest.main()
