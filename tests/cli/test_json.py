#!/usr/bin/env python3
"""--format=json and --format=th2."""
import base64
import json
import struct
import unittest

from harness import TESTDATA, Log, TestCase, convert, json_lines, run

FLAVORS = ["mysql57", "mysql84", "mariadb"]


def sample(flavor):
    return f"--schema={TESTDATA / flavor / 'schema.sql'}", TESTDATA / flavor / "rows.bin"


def th2_lines(*arguments):
    return [json.loads(line) for line in convert("--format=th2", *arguments).splitlines()]


def as_printed(value):
    """A value as truth.json has it."""
    if isinstance(value, dict):
        return base64.b64decode(value["base64"]).hex().upper() if "base64" in value else json.dumps(value)
    return None if value is None else str(value)


class Json(TestCase):
    def test_rows_add_up_to_what_the_server_held(self):
        for flavor in FLAVORS:
            with self.subTest(flavor):
                tables = {}
                for line in json_lines(*sample(flavor)):
                    rows = tables.setdefault(f"{line['db']}.{line['table']}", [])
                    if line["op"] != "insert":
                        rows.remove(line["before"])
                    if line["op"] != "delete":
                        rows.append(line["after"])
                truth = json.loads((TESTDATA / flavor / "truth.json").read_bytes())
                for name, held in truth.items():
                    self.assertCountEqual([{column: as_printed(value) for column, value in row.items()}
                                           for row in tables[name]], held)

    def test_exact_line(self):
        log = Log(time=1707748200).query("CREATE TABLE t (id INT, `a\"\n` VARCHAR(100))")
        start = log.position
        log.gtid(7).begin().table_map("t", "is").update([-1, "\x1b\"é"], [-1, None]).commit().stop()
        self.assertEqual(
            convert("--format=json", self.write("bin.000002", log)).decode().split("\n")[1:],
            ['{"op":"update","db":"d","table":"t","file":"bin.000002","pos":%d,"time":"2024-02-12T14:30:00Z",'
             '"gtid":"3e11fa47-71ca-11e1-9e33-c80aa9429562:7","server_id":1,"thread_id":7,'
             r'"before":{"id":-1,"a\"\n":"\u001b\"é"},"after":{"id":-1,"a\"\n":null}}' % start, ""])

    def test_nothing_is_guessed(self):
        log = Log().begin().table_map("t", "iiss").insert([5, -1, "é", b"\xe9"]).commit().stop()
        self.assertEqual(json_lines(self.write("log", log))[0]["after"], {
            "@1": 5, "@2": {"signed": -1, "unsigned": 4294967295}, "@3": "é", "@4": {"base64": "6Q=="}})

    def test_an_insert_that_names_no_column_is_a_row(self):
        log = Log().begin().table_map("t", "i").event(30, (100).to_bytes(6, "little") + b"\1\0\2\0\1\0")
        self.assertEqual([line["after"] for line in json_lines(self.write("log", log.commit().stop()))], [{}])

    def test_statements(self):
        log = Log().begin().event(5, struct.pack("<BQ", 2, 4)).query("INSERT INTO t VALUES (NULL)")
        log.query("SAVEPOINT a").query(b"DELETE FROM t WHERE b='\xff'").query("ROLLBACK TO a").commit().stop()
        kept, undone = json_lines(self.write("log", log))
        self.assertEqual((kept["op"], kept["db"], kept["sql"], kept["context"]),
                         ("statement", "d", "INSERT INTO t VALUES (NULL)", ["SET INSERT_ID=4"]))
        self.assertNotIn("rolled_back", kept)
        self.assertTrue(undone["rolled_back"])
        self.assertEqual(base64.b64decode(undone["sql"]["base64"]), b"DELETE FROM t WHERE b='\xff'")

    def test_rolled_back_rows_do_not_appear(self):
        log = Log().begin().table_map("t", "i").insert([1]).query("SAVEPOINT a").table_map("t", "i").insert([2])
        log.query("ROLLBACK TO a").commit().begin().table_map("t", "i").insert([3]).query("ROLLBACK").stop()
        path = self.write("log", log)
        self.assertEqual([line["after"] for line in json_lines(path)], [{"@1": 1}])
        self.assertEqual([line["body"]["Inserted"] for line in th2_lines(path)], [[{"@1": 1}]])

    def test_a_long_original_is_whole_once_and_then_cut(self):
        long = "INSERT /*" + "é" * 5000
        log = Log().begin().event(29, b"\0" + long.encode()).table_map("t", "i")
        for number in range(3000):  # Enough for several batches.
            log.insert([number], [-number], last=number == 2999)
        log.event(29, b"\0short").table_map("t", "i").insert([1], [2]).table_map("t", "i").insert([3])
        path = self.write("log", log.commit().stop())
        found = [(line.get("sql"), line.get("sql_cut")) for line in json_lines(path)]
        self.assertTrue(found == [(long, None)] + [(long[:9 + 507], True)] * 5999 + [("short", None)] * 2
                        + [(None, None)])
        self.assertTrue(convert("--format=json", "--jobs=1", path) == convert("--format=json", "--jobs=4", path))

    def test_damage_leaves_only_whole_lines(self):
        log = Log().begin().table_map("t", "s")
        log.event(30, (100).to_bytes(6, "little") + b"\1\0\2\0\1\1" + b"\0\1\0a" + b"\0\xff\0cut").commit().stop()
        done = self.assert_stops(r"log:\d+: .*damaged", "--format=json", self.write("log", log))
        self.assertEqual(json.loads(done.stdout)["after"], {"@1": "a"})


class Th2(TestCase):
    def test_exact_line(self):
        log = Log().query("CREATE TABLE t (id INT UNSIGNED, B VARCHAR(100), a LONGTEXT)")
        end = log.gtid(7).begin().table_map("t", "isb").update([-1, "x", "text"], [1, None, ""]).position
        self.assertEqual(
            convert("--format=th2", self.write("bin.000002", log.commit().stop())).decode().splitlines()[1],
            '{"properties":{"name":"bin.000002","pos":"%d","seq":"1","timestamp":"1700000000000000000"},'
            '"body":{"Schema":"d","Table":"t","Operation":"UPDATE","Updated":[{"Before":{"B":"x","a":"dGV4dA==",'
            '"id":4294967295},"After":{"B":null,"a":"","id":1}}]}}' % end)

    def test_values(self):
        bodies = [line["body"] for line in th2_lines(*sample("mysql84"))]
        self.assertEqual(next(body for body in bodies if body["Table"] == "samples")["Inserted"][0], {
            "big": -2**63, "bits": 513, "built": 1999, "code": "a\0\0\0", "day": "2020-01-02", "flags": 5,
            "opens": "-01:02:03.004", "ratio": 0.1, "seen": "2021-03-04 05:06:07.000008",
            "tags": '{"a":[1,"two",null]}', "tiny": 255})

    def test_table_ddl(self):
        statements = {
            "/* c */ create table if not exists o.`a``b` (i INT)": [("o", "a`b", "CREATE_TABLE")],
            "ALTER IGNORE TABLE t ADD j INT": [("d", "t", "ALTER_TABLE")],
            "TRUNCATE t": [("d", "t", "TRUNCATE")],
            "DROP TABLE IF EXISTS `t`,`o`.`u` /* generated by server */": [("d", "t", "DROP_TABLE"),
                                                                           ("o", "u", "DROP_TABLE")],
            "DROP /*!40005 TEMPORARY */ TABLE IF EXISTS t": [],
            "CREATE VIEW v AS SELECT 1": [],
        }
        log = Log()
        for sql in statements:
            log.query(sql)
        self.assertEqual([tuple(line["body"].values()) for line in th2_lines(self.write("log", log.stop()))],
                         [(*message, sql) for sql, messages in statements.items() for message in messages])

    def test_a_change_logged_as_a_statement_stops_the_run(self):
        log = Log().begin().query("DELETE FROM t").query("DELETE FROM u").commit().stop()
        self.assert_stops("no message for 'DELETE FROM t'", "--format=th2", self.write("log", log))
        done = run("--format=th2", "--allow=lossy", self.folder / "log")
        self.assertEqual((done.stdout, done.stderr.count(b"logged as a statement")), (b"", 1))

    def test_inserts_and_deletes_are_cut_between_rows(self):
        rows = [[number, bytes(300_000)] for number in range(5)] + [[5, bytes(900_000)], [6, b""]]
        log = Log().begin().table_map("t", "ib").insert(*rows).table_map("t", "ib").delete(*rows)
        log.table_map("t", "ib").update(*rows[:6]).commit().stop()
        text = convert("--format=th2", self.write("log", log)).splitlines()
        lines = [json.loads(line) for line in text]
        for key, parts in ("Inserted", lines[:5]), ("Deleted", lines[5:10]):
            self.assertEqual([[row["@1"] for row in part["body"][key]] for part in parts],
                             [[0, 1], [2, 3], [4], [5], [6]])
            self.assertEqual([part["properties"] for part in parts], [parts[0]["properties"]] * 5)
        self.assertEqual([len(line["body"]["Updated"]) for line in lines[10:]], [3])
        self.assertEqual([place for place, line in enumerate(text) if len(line) > 1 << 20], [3, 8, 10])


if __name__ == "__main__":
    unittest.main()
