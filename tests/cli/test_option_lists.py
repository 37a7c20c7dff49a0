"""--help, the man page and the shell completions all list the options of the one table."""
import re
import subprocess
import sys
import unittest

from harness import PROGRAM, SOURCE, TestCase, convert

COMPLETIONS = SOURCE / "completions"


def table():
    """Each option's name, with its letter or ""."""
    entries = re.findall(r"""\{\{"([\w-]+)",\s+(?:'(\w)'|0),""", (SOURCE / "src/options/table.c").read_text())
    return dict(entries, help="h", version="V")


def shell(*command):
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


class OptionLists(TestCase):
    def test_help(self):
        listed = re.findall(r"^  (?:-(\w),| {3}) --([\w-]+)", convert("--help").decode(), re.M)
        self.assertEqual({name: letter for letter, name in listed}, table())

    def test_man_page(self):
        page = re.sub(r"\\f.|\\%", "", (SOURCE / "man/binlogconv.1").read_text()).replace("\\-", "-")
        listed = {}
        for tag in re.findall(r"^\.T[PQ].*\n(.*)", page, re.M):
            for letter, name in re.findall(r"""(?:(?<![\w-])-(\w)[ ,"]+)?--([a-z][\w-]*)""", tag):
                listed[name] = listed.get(name) or letter
        self.assertEqual(listed, table())

    def test_completions_are_current(self):
        shell(sys.executable, SOURCE / "tools/make-completions", PROGRAM, self.folder)
        for path in COMPLETIONS.iterdir():
            self.assertEqual(path.read_text(), (self.folder / path.name).read_text(),
                             "run: tools/make-completions ./binlogconv completions")

    def test_bash(self):
        def offers(*words):
            script = ('compopt() { echo "$2"; }; . "$0"; COMP_WORDS=(binlogconv "$@"); COMP_CWORD=$#; _binlogconv; '
                      'echo "${COMPREPLY[@]}"')
            return shell("bash", "-c", script, COMPLETIONS / "binlogconv", *words).split()

        self.assertEqual({word.strip("-=") for word in offers("--")} - {"nospace"}, set(table()))
        self.assertEqual(offers("--format", "=", "su"), ["summary", "summary-json"])
        self.assertEqual(offers("--rows", "="), ["auto", "sql", "binlog"])
        self.assertEqual(offers("--allow", "gaps,t"), ["gaps,truncated"])
        self.assertEqual(offers("-O", ""), ["dirnames"])
        self.assertEqual(offers("-u", ""), ["default"])

    def test_zsh(self):
        self.require("zsh")
        specs = shell("zsh", "-fc", '_arguments() { print -rl -- "$@" }; . "$0"', COMPLETIONS / "_binlogconv")
        self.assertEqual(set(re.findall(r"^\*?--([\w-]+)=?\[", specs, re.M)), set(table()))

    def test_fish(self):
        self.require("fish")

        def offers(line):
            script = "function binlogconv; end; source $argv[1]; complete -C $argv[2]"
            said = shell("fish", "--no-config", "-c", script, COMPLETIONS / "binlogconv.fish", line)
            return {offer.split("\t")[0] for offer in said.splitlines()}

        self.assertEqual({word.strip("-=") for word in offers("binlogconv --")}, set(table()))
        self.assertEqual(offers("binlogconv -f su"), {"summary", "summary-json"})


if __name__ == "__main__":
    unittest.main()
