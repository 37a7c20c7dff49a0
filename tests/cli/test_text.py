#!/usr/bin/env python3
"""mysqlbinlog's text: its dialects, the forms in which people keep it, cuts and damage, and ### rows."""
import os
import re
import select
import subprocess
import unittest

import harness
from harness import TESTDATA, convert, json_lines, run

FLAVORS = ["mysql57", "mysql84", "mariadb"]
EXAMPLE = (TESTDATA / "statements.txt").read_bytes()
PREAMBLE, TRAILER = b"DELIMITER /*!*/;\n", b"DELIMITER ;\n# End of log file\nROLLBACK /* added by mysqlbinlog */;\n"


def sample(flavor, name):
    return (TESTDATA / flavor / name).read_bytes()


class Text:
    """Text for shapes that no server at hand prints. Methods append events and return the text."""

    def __init__(self):
        self.data, self.position = b"", 4

    def event(self, tail, body="", size=None):
        end = self.position + (size or 60 + len(body))
        self.data += (f"# at {self.position}\n#240212 14:30:00 server id 1  end_log_pos {end} \t{tail}\n{body}").encode(
            errors="surrogateescape")
        self.position = end
        return self

    def query(self, sql, *settings, size=None):
        commands = "".join(f"{command}/*!*/;\n" for command in ("SET TIMESTAMP=1707748200", *settings))
        return self.event("Query\tthread_id=7\texec_time=0\terror_code=0", f"{commands}{sql}\n/*!*/;\n", size)

    def variable(self, value):
        return self.event("User_var", f"SET @`v`:={value}/*!*/;\n").query("INSERT INTO t VALUES (@v)")

    def insert(self, *values, name="`d`.`t`", size=None):
        lines = "".join(f"###   @{number}={value}\n" for number, value in enumerate(values, 1))
        self.query("BEGIN").event(f"Table_map: {name} mapped to number 9")
        self.event("Write_rows: table id 9 flags: STMT_END_F", f"### INSERT INTO {name}\n### SET\n{lines}", size)
        return self.event("Xid = 1", "COMMIT/*!*/;\n")


def statements(text, *options):
    return [change["sql"] for change in json_lines(*options, stdin=text)]


def rows(text, *options):
    return [change["after"] for change in json_lines(*options, stdin=text) if "after" in change]


class SavedForms(harness.TestCase):
    FORMS = {
        "CR LF": lambda text: text.replace(b"\n", b"\r\n"),
        "byte order mark": lambda text: b"\xef\xbb\xbf" + text,
        "spaces for tabs": lambda text: text.expandtabs(),
        "no last line break": lambda text: text.rstrip(),
        "prompts": lambda text: b"[root@db ~]# mysqlbinlog it's\n/*\n  DROP TABLE t;\n*/\n\n" + text,
        "a warning": lambda text: b"mysqlbinlog: [Warning] Using a password can be insecure.\n" + text,
        "no preamble": lambda text: text[text.index(b"# at "):],
        "no trailer": lambda text: text.partition(b"DELIMITER ;")[0],
    }

    def test_each_form_gives_the_script_of_the_binary_log(self):
        for flavor in FLAVORS:
            for name in "statements", "rows":
                expected = convert(TESTDATA / flavor / f"{name}.bin")
                for form, change in self.FORMS.items():
                    with self.subTest(flavor=flavor, name=name, form=form):
                        self.assertEqual(convert(stdin=change(sample(flavor, f"{name}.txt"))), expected)

    def test_the_reference_example_in_each_form(self):
        crlf = EXAMPLE.decode().replace("\n", "\r\n")
        texts = [change(EXAMPLE) for change in self.FORMS.values()]
        for text in texts + [("\ufeff" + crlf).encode(encoding) for encoding in ("utf-16-le", "utf-16-be")]:
            self.assertEqual(convert(stdin=text), (TESTDATA / "statements.osp").read_bytes())

    def test_utf16_is_trusted_only_for_ascii(self):
        text = Text().query("INSERT INTO t VALUES ('é')").data.decode().encode("utf-16")
        self.assert_stops("PowerShell", stdin=text)
        self.assertEqual(statements(text, "--allow=lossy"), ["INSERT INTO t VALUES ('é')"])
        self.assert_stops("PowerShell", "--format=json", stdin=Text().insert("'é'").data.decode().encode("utf-16"))
        self.assert_stops("not valid UTF-16", stdin=b"\xff\xfe\x00\xdc#\x00\n\x00")

    def test_line_breaks_in_a_statement(self):
        sql = "INSERT INTO t VALUES ('a\r\nb\nc\r')"
        text = Text().query(sql).data
        self.assertEqual(statements(text), [sql])
        self.assertEqual(statements(text.replace(b"\n", b"\r\n")), [sql])

    def test_blanks_at_the_ends_of_lines(self):
        text = sample("mysql84", "rows.txt").replace(b"\n", b"  \n")
        self.assertEqual(convert(stdin=text), convert(TESTDATA / "mysql84" / "rows.bin"))

    def test_hexdump(self):
        dumps = [b" \n# Position  Timestamp   Type\n#      130 22 89 21 5f   11 |.at.5|\n# \t",
                 b" \n# Position\n#           |Timestamp   |Type\n#\n#      2cd  49 4e |Query|\n#\n# Event: \t"]
        for dump in dumps:
            text = re.sub(rb"(?m)^(#\d{6} .* 0x\w{8}) \t", lambda found: found[1] + dump, sample("mysql84", "rows.txt"))
            self.assertEqual(convert(stdin=text), convert(TESTDATA / "mysql84" / "rows.bin"))

    def test_runs_that_are_joined(self):
        one = PREAMBLE + Text().query("CREATE TABLE t (i INT)").data + TRAILER
        self.assertEqual(len(statements(one + b"$ mysqlbinlog next\n" + one + b"$ ", "--allow=gaps")), 2)

    def test_times_do_not_depend_on_the_zone_of_the_reader(self):
        for flavor in FLAVORS:
            expected = [change["time"] for change in json_lines(TESTDATA / flavor / "rows.bin")]
            text = sample(flavor, "rows.txt").replace(b"#240212 14:", b"#240212 23:")
            found = json_lines(stdin=text, env={"TZ": "XYZ+7"})
            self.assertEqual([change["time"] for change in found], expected)


class Statements(harness.TestCase):
    def test_look_alikes_are_data(self):
        header = "#240212 14:30:00 server id 1  end_log_pos 9 \tXid = 1"
        for sql in [f"INSERT INTO t VALUES ('a\n/*!*/;\n# at 5\n{header}\nCOMMIT/*!*/;\n### x\nDELIMITER ;\n\0')",
                    "INSERT INTO `a\n/*!*/;\n` VALUES (\"\\\"\n/*!*/;\n\")", "# at 5\nDELETE FROM t",
                    "DELETE FROM t -- it's", "DELETE FROM t # it's", "DELETE /* it's\n/*!*/;\nFROM t",
                    "DELETE /*!50000 FROM `*/` */", "\n\nDELETE FROM t \n"]:
            with self.subTest(sql):
                self.assertEqual(statements(Text().query(sql).query("DROP TABLE t").data), [sql, "DROP TABLE t"])

    def test_the_session_decides_where_a_quote_ends(self):
        gbk = b"\xbf\\".decode(errors="surrogateescape")
        for setting, value in [("sql_mode=1048576", "'a\\'"), ("sql_mode=4/*!80005 &~0x1003ff00*/", '"a\\"'),
                               ("character_set_client=28", f"'{gbk}'"), ("character_set_client=gbk", f"'{gbk}'")]:
            with self.subTest(setting):
                text = Text().query(f"DO {value}", f"SET @@session.{setting}").query("DO 'b'")
                self.assertEqual(len(statements(text.data)), 2)

    def test_the_terminators_of_mysql_5_0(self):
        text = Text().query("INSERT INTO t\nVALUES (';\n# at 5\n')").event("Intvar", "SET INSERT_ID=3/*!*/;\n")
        text = text.query("INSERT INTO t VALUES ()").data
        inline = text.replace(b"\n/*!*/;", b"/*!*/;")
        self.assertEqual(convert(stdin=inline), convert(stdin=text))
        self.assertEqual(convert(stdin=inline.replace(b"/*!*/;", b";")), convert(stdin=text))

    def test_a_setting_that_is_not_known_goes_with_its_statement(self):
        text = Text().query("DO 1", "/*!99901 SET @@session.autocommit=1, @@session.new='a,b'*/")
        self.assertEqual(json_lines(stdin=text.data)[0]["context"], ["/*!99901 SET @@session.new='a,b'*/"])

    def test_a_variable_that_was_cut_to_14_digits(self):
        for value in "0.12345678901235", "-1.2345678901235e+20", "0.00012345678901235":
            self.assert_stops("--allow=lossy", stdin=Text().variable(value).data)
        for value in "0.25", "12345678901235", "0.12345678901230", "0.123456789012345":
            self.assertIn(f"SET @`v`:={value}\n".encode(), convert(stdin=Text().variable(value).data))

    def test_a_commit_is_delivered_while_the_pipe_stays_open(self):
        for flavor in FLAVORS:
            text = sample(flavor, "rows.txt")
            with subprocess.Popen([harness.PROGRAM, "-q"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
                process.stdin.write(text[:text.index(b"COMMIT/*!*/;\n")] + b"COMMIT/*!*/;\n")
                process.stdin.flush()
                output = b""
                while b"COMMIT\n;\n" not in output:
                    self.assertTrue(select.select([process.stdout], [], [], harness.TIMEOUT)[0])
                    block = os.read(process.stdout.fileno(), 1 << 16)
                    self.assertTrue(block)
                    output += block


class BadInput(harness.TestCase):
    def test_a_cut_keeps_exactly_the_whole_transactions(self):
        for flavor, name in [("mysql84", "statements.txt"), ("mysql57", "rows.txt"), ("mariadb", "rows.v.txt")]:
            text = sample(flavor, name)
            start = text.rindex(b"COMMIT/*!*/;\n", 0, text.rindex(b"COMMIT/*!*/;\n")) + len(b"COMMIT/*!*/;\n")
            end = text.rindex(b"COMMIT/*!*/;\n") + len(b"COMMIT/*!*/;")
            options = ["--format=json", "--schema", TESTDATA / flavor / "schema.sql"]
            before = convert(*options, stdin=text[:start])
            self.assertNotEqual(convert(*options, stdin=text[:end]), before)
            lines = list(re.compile(b".*\n").finditer(text, start, end))
            # One line of each kind after each kind. The first letters tell the kind.
            kinds = [re.sub(rb"\d", b"", line[0])[:7] for line in lines]
            breaks = {pair: line.end() for pair, line in zip(zip(kinds, kinds[1:]), lines[1:])}.values()
            for size in [*breaks, *(size - 2 for size in breaks), end - 1]:
                with self.subTest(flavor=flavor, ending=text[size - 40:size]):
                    done = self.assert_stops(r"standard input:\d+: .*--allow=truncated", *options, stdin=text[:size])
                    self.assertEqual(done.stdout, before)
            self.assertEqual(convert(*options, "--allow=truncated", stdin=text[:end - 1]), before)

    def test_a_fragment_never_gives_a_part_of_a_transaction(self):
        text = sample("mysql84", "statements.txt")
        end = text.rindex(b"COMMIT/*!*/;\n")
        for found in re.finditer(b"\n", text[:end]):
            if found.start() >= text.rindex(b"BEGIN\n"):
                done = self.assert_stops("--allow=truncated|not a log", stdin=text[found.end():])
                self.assertEqual(done.stdout, b"")

    def test_an_unclosed_quote(self):
        text = Text().query("DO 1").query("DO 'a")
        self.assert_stops(r"input:9: the input ends inside a quote", stdin=text.data)
        self.assert_stops(r"input:9: this statement never closes a quote", stdin=text.query("DO 'b").data)

    def test_a_missing_terminator(self):
        text = Text().query("DO 1").query("DO 2").query("DO 3").data.replace(b"DO 2\n/*!*/;", b"DO 2")
        self.assert_stops(r"input:9: this statement has no terminator", stdin=text)

    def test_what_is_no_log(self):
        for text in b"SELECT 1;\n", b"# Title\n### Part\n", b"\0" * 5000, EXAMPLE.decode().encode("utf-16-le"):
            self.assert_stops("not a log", stdin=text)
        for text in b"", b"\n", PREAMBLE + TRAILER:
            self.assertEqual(convert(stdin=text), b"")

    def test_lines_that_do_not_belong(self):
        text = Text().query("DO 1").data
        self.assert_stops("input:6: this line is part of no event", stdin=text + b"DROP TABLE t;\n")
        self.assert_stops("input:6: mysqlbinlog failed", stdin=text + b"ERROR: Could not read entry\n" + TRAILER)
        self.assert_stops("mysqlbinlog failed", stdin=PREAMBLE + b"mysqlbinlog: File 'x' not found\n" + TRAILER)
        self.assert_stops("--allow=gaps", stdin=Text().event("", "# Incident: LOST_EVENTS\n").data)
        self.assert_stops("cannot be read", stdin=Text().event("", "# Unknown event\n").data)

    def test_damaged_base64(self):
        lines = sample("mysql84", "rows.txt").split(b"\n")
        at = len(lines) - lines[::-1].index(b"BINLOG '")
        for replacement in [b"?" + lines[at][1:]], [lines[at][:40] + lines[at][40:].swapcase()], []:
            self.assert_stops(r"input:\d+: ", stdin=b"\n".join(lines[:at] + replacement + lines[at + 1:]))

    def test_rows_that_were_not_printed(self):
        for flavor in FLAVORS:
            text = re.sub(rb"(?m)^###.*\n", b"", sample(flavor, "rows.v.txt"))
            self.assert_stops("header of a rows event but not its rows", stdin=text)

    def test_short_form(self):
        for flavor in FLAVORS:
            text = re.sub(rb"(?ms)^BINLOG '.*?;\n|^#[^\n]*\n", b"", sample(flavor, "statements.txt"))
            self.assert_stops("--short-form", stdin=text)
            whole = convert(TESTDATA / flavor / "statements.bin").split(b"\n;\n")
            about_threads = re.compile(rb"binlogconv_thread|\ASET @binlogconv_privileged")  # It does not name them.
            self.assertEqual(convert("--allow=lossy", stdin=text).split(b"\n;\n"),
                             [part for part in whole if not about_threads.search(part)])

    def test_an_intvar_without_its_statement(self):
        text = Text().query("DO 1").event("Intvar", "SET INSERT_ID=3/*!*/;\n").data
        self.assert_stops("--allow=truncated", stdin=text)
        self.assertIn(b"ends before the statement", run(stdin=text + TRAILER).stderr)


class VerboseRows(harness.TestCase):
    def test_they_give_the_script_of_the_binary_log(self):
        for flavor in FLAVORS:
            options = ["--schema", TESTDATA / flavor / "schema.sql"] + ["--allow=lossy"] * (flavor == "mysql84")
            expected = convert(*options, TESTDATA / flavor / "rows.bin")
            for text in sample(flavor, "rows.v.txt"), sample(flavor, "rows.v.txt").replace(b"\n", b"\r\n"):
                self.assertEqual(convert(*options, stdin=text), expected)

    def test_json_text_is_a_loss(self):
        folder = TESTDATA / "mysql84"
        self.assert_stops("JSON without its types", "--schema", folder / "schema.sql", folder / "rows.v.txt")

    def test_without_a_definition_nothing_is_guessed(self):
        text = Text().insert("NULL", 7, "1.50", "b'101'").insert("'a'", "-1 (255)", "1e-300", "b'0000000100000010'")
        self.assertEqual(rows(text.data), [
            {"@1": None, "@2": 7, "@3": "1.50", "@4": 5},
            {"@1": "a", "@2": {"signed": -1, "unsigned": 255}, "@3": 1e-300, "@4": "b'0000000100000010'"}])
        self.assert_stops("FLOAT", "--format=json", stdin=Text().insert("0.1".ljust(20)).data)

    def test_rows_that_do_not_fit_their_definition_get_no_names(self):
        for columns, value in [("a TINYINT", 300), ("a INT", "'x'"), ("a INT NOT NULL", "NULL"), ("a INT", "-1 (255)"),
                               ("a DECIMAL(5, 2)", "1.5"), ("a ENUM('x')", 2), ("a VARBINARY(2)", "'abc'"),
                               ("a INT", "1 /* LONGINT meta=0 nullable=1 is_null=0 */")]:
            with self.subTest(columns=columns, value=value):
                text = Text().query(f"CREATE TABLE d.t ({columns})").insert(value).data
                self.assertEqual([list(row) for row in rows(text)], [["@1"]])

    def test_the_spelling_of_old_tools(self):
        text = Text().query("CREATE TABLE d.t (a DECIMAL(20, 2), b DECIMAL(4, 2), c DATETIME, s BLOB)")
        text.insert("-000000012.000000345.670000000", "500000000", "2012-02-20 18:57:35", "'it's \\'", name="d.t")
        self.assertEqual(rows(text.data), [
            {"a": "-12000000345.67", "b": "0.50", "c": "2012-02-20 18:57:35", "s": {"base64": "aXQncyBc"}}])

    def test_the_size_of_the_event_settles_an_escape(self):
        def text(size):
            return Text().query("CREATE TABLE d.t (s TEXT CHARSET ascii)").insert(r"'a\x0ab'", size=size).data
        self.assertEqual(rows(text(35)), [{"s": "a\nb"}])
        self.assert_stops("one byte or those four characters", stdin=text(38))

    def test_rows_that_break_off(self):
        text = Text().insert(1, "!! Don't know how to handle column type=255 meta=4 (0004)").insert(2, "NULL").data
        self.assert_stops("GEOMETRY", "--format=json", stdin=text)
        self.assertEqual(rows(text, "--allow=lossy"), [{"@1": 2, "@2": None}])


if __name__ == "__main__":
    unittest.main()
