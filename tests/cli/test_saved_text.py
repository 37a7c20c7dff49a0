#!/usr/bin/env python3
"""Text in which an editor has changed blanks, and what is new in the logs and texts of MariaDB 11."""
import json
import re
import unittest

import harness
from harness import TESTDATA, convert, json_lines

NOVELTIES = TESTDATA / "mariadb11" / "novelties"


def trim(text):
    return re.sub(rb"[ \t]+\n", b"\n", text)


class Blanks(harness.TestCase):
    def texts(self, suffix=""):
        return [(TESTDATA / "blanks" / f"{flavor}{suffix}.txt").read_bytes()
                for flavor in ("mysql57", "mysql84", "mariadb11")]

    def lines_warned_of(self, text):
        """The first line of each statement that gets a warning."""
        said = harness.run("--allow=lossy", stdin=text).stderr.decode()
        lines = text.decode(errors="replace").split("\n")
        return [next(line for line in lines[int(number):] if re.match("INSERT|UPDATE|CREATE", line))
                for number in re.findall(r":(\d+): .*length of its event", said)]

    def test_text_as_it_was_printed_converts(self):
        for text in self.texts():
            self.assertEqual(convert(stdin=text.replace(b"\n", b"\r\n")), convert(stdin=text))

    def test_databases_that_the_text_does_not_show_are_not_taken_for_blanks(self):
        for text in self.texts(".rewritten"):
            self.assertEqual(convert(stdin=text).count(b"'audited,\nline'"), 3)

    def test_expanded_tabs_stop_the_run_at_the_statements_that_had_any(self):
        for text in self.texts():
            for saved in text.expandtabs(), text.replace(b"\t", b"    "):
                self.assert_stops("tabs were expanded.*--allow=lossy", stdin=saved)
                self.assertEqual([line[:25] for line in self.lines_warned_of(saved) if not line.startswith("CREATE")],
                                 ["INSERT INTO t (v) VALUES "])

    def test_an_expanded_tab_is_not_taken_for_a_missing_default_database(self):
        """Both explain one byte more, since the database is `d`."""
        text = self.texts()[-1].replace(b"a tab:", b"a t.b:")
        self.assertIn("a t.b:  gone", "".join(self.lines_warned_of(text.replace(b"\t", b"  "))))

    def test_the_tabs_of_a_routine_count_outside_its_strings_too(self):
        for text in self.texts():
            self.assertIn("PROCEDURE `tab`", self.lines_warned_of(text.expandtabs())[-1])

    def test_trimmed_lines_stop_the_run_at_the_statement_that_lost_a_blank(self):
        for text in self.texts():
            self.assert_stops("ends of its lines.*--allow=lossy", stdin=trim(text))
            self.assertEqual(self.lines_warned_of(trim(text)), ["INSERT INTO t (v) VALUES ('the end"])

    def test_padded_lines_stop_the_run(self):
        for text in self.texts():
            self.assert_stops("ends of its lines", stdin=b"\n".join(line.ljust(200) for line in text.split(b"\n")))


class Residue(harness.TestCase):
    CHANGES = {"colour codes": lambda text: re.sub(rb"(?m)^.+$", b"\33[32m\\g<0>\33[0m", text),
               "non-breaking spaces": lambda text: text.replace(b"  ", " \xa0".encode())}

    def test_it_is_named_in_text_and_in_definitions(self):
        for cause, change in self.CHANGES.items():
            self.assert_stops(cause, stdin=change((TESTDATA / "mysql84" / "rows.txt").read_bytes()))
            for name in "vertical.txt", "mydumper/shop.t-schema.sql":
                pasted = self.folder / "pasted.sql"
                pasted.write_bytes(change((TESTDATA / "backups" / name).read_bytes()))
                said = harness.run("--schema", pasted, TESTDATA / "backups" / "bin.000002", status=(0, 1)).stderr
                self.assertIn(cause.encode(), said)

    def test_what_grep_has_coloured_is_not_taken_for_a_name(self):
        text = (TESTDATA / "mysql84" / "rows.v.txt").read_bytes()
        for word in b"shop", b"INSERT":
            coloured = text.replace(word, b"\33[01;31m\33[K%s\33[m\33[K" % word)
            self.assert_stops("colour codes", "-f", "json", stdin=coloured)

    def test_a_coloured_prompt_is_passed_over(self):
        text = (TESTDATA / "mysql84" / "rows.txt").read_bytes()
        self.assertEqual(convert(stdin=b"\33[32mroot@db1\33[0m:~# mysqlbinlog bin.1\n" + text), convert(stdin=text))


class MariaDB11(harness.TestCase):
    def test_text_gives_the_script_and_the_figures_of_the_log(self):
        def figures(path):
            summary = json.loads(convert("--format=summary-json", path))
            return summary["bytes"], summary["tables"], [largest["bytes"] for largest in summary["largest"]]

        for suffix in ".txt", ".v.txt":
            with self.subTest(suffix):
                self.assertEqual(convert(f"{NOVELTIES}{suffix}"), convert(f"{NOVELTIES}.bin"))
                self.assertEqual(figures(f"{NOVELTIES}{suffix}"), figures(f"{NOVELTIES}.bin"))

    def test_columns_keep_their_names(self):
        saved = self.folder / "saved.sql"
        last = {change["table"]: change["after"] for change in json_lines(f"--save-schema={saved}", f"{NOVELTIES}.bin")
                if "after" in change}
        self.assertEqual(last["points"], {"id": 1, "embedding": [1.5, -2]})
        self.assertEqual((last["archive"], last["sales"]), ({"id": 1, "price": 2}, {"id": 11, "price": 12}))
        self.assertNotIn("fresh", saved.read_text())

    def test_flashback_text_is_named(self):
        done = self.assert_stops("--flashback.*--undo", "--format=json", TESTDATA / "mariadb11" / "flashback.txt")
        self.assertEqual(done.stdout, b"")

    def test_text_without_its_positions_is_not_taken_for_flashback(self):
        text = re.sub(rb"(?m)^# at \d+\n", b"", (TESTDATA / "mariadb" / "rows.txt").read_bytes())
        self.assertEqual(convert(stdin=text), convert(TESTDATA / "mariadb" / "rows.bin"))


if __name__ == "__main__":
    unittest.main()
