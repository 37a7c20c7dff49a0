#!/usr/bin/env python3
"""The catalog recalls what a statement gave before, and keeps only the latest tables parsed. Neither shows."""
import unittest

from harness import Log, TestCase, json_lines, run


class RepeatedDdl(TestCase):
    def saved(self, log):
        run("--save-schema", self.folder / "saved", stdin=bytes(log.stop()))
        statements = (self.folder / "saved").read_text().split(";\n")
        return {text.split()[2].replace("`", ""): text for text in statements if text.startswith("CREATE TABLE")}

    def test_the_same_text_in_other_circumstances(self):
        log = Log().query("CREATE DATABASE a CHARSET latin1").query("CREATE DATABASE b CHARSET ascii")
        for database in "ab":
            log.query("CREATE TABLE t (x TEXT)", database).query("CREATE TABLE u (y TEXT) CHARSET koi8r", database)
            log.query("ALTER TABLE u CONVERT TO CHARSET DEFAULT", database)
            log.query(f"CREATE TABLE c{database} (p INT, FOREIGN KEY (p) REFERENCES t (x))", database)
        for table in "tu":
            log.query(f"ALTER TABLE a.{table} ADD z INT")
        saved = self.saved(log)
        for database, charset in (("a", "latin1"), ("b", "ascii")):
            self.assertIn(f"`x` text CHARSET {charset}", saved[database + ".t"])
            self.assertRegex(saved[database + ".u"], rf"`y` \w*text CHARSET {charset}")
            self.assertIn(f"`c{database}_ibfk_1` FOREIGN KEY (`p`) REFERENCES `t`", saved[f"{database}.c{database}"])
        self.assertEqual([name for name in saved if "`z`" in saved[name]], ["a.t", "a.u"])

    def test_a_foreign_key_is_named_after_its_own_table(self):
        log = Log().query("CREATE TABLE p (id INT PRIMARY KEY)")
        for table in "tu":
            log.query(f"CREATE TABLE {table} (p INT, FOREIGN KEY (p) REFERENCES p (id)) CHARSET ascii")
        saved = self.saved(log.query("ALTER TABLE u DROP FOREIGN KEY u_ibfk_1"))
        self.assertEqual([name for name in saved if "FOREIGN KEY" in saved[name]], ["d.t"])

    def test_tables_that_share_a_definition_part_ways(self):
        log = Log().query("CREATE TABLE t (a INT, b INT)").query("CREATE TABLE u (a INT, b INT)")
        for change in ("FLUSH TABLES", "ALTER TABLE t RENAME COLUMN b TO c"):
            log.query(change)
            for table, columns in (("t", "ii"), ("u", "ii"), ("u", "iq")):
                log.begin().table_map(table, columns).insert([1, 2]).commit()
        rows = [row["table"] + " " + " ".join(row["after"]) for row in json_lines(stdin=bytes(log)) if "after" in row]
        self.assertEqual(rows, ["t a b", "u a b", "u @1 @2", "t a c", "u a b", "u @1 @2"])

    def test_more_tables_than_stay_parsed(self):
        log = Log()
        for number in range(300):
            log.query(f"CREATE TABLE t{number} ({','.join(f'c{number}_{index} INT' for index in range(50))})")
        saved = self.saved(log.query("ALTER TABLE t0 DROP c0_0"))
        self.assertEqual([saved[f"d.t{number}"].count(f"`c{number}_") for number in range(300)], [49] + [50] * 299)


if __name__ == "__main__":
    unittest.main()
