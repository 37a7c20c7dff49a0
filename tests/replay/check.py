#!/usr/bin/env python3
"""Run workloads on a real server, convert its binary log, replay the script on another, compare every value.

Ways of converting, each one check:
  binary  the whole log as a file, --format=sql, replayed with the plain client
  text    `mysqlbinlog LOG` on standard input; also has to equal `binary` byte for byte
  undo    what follows the case's `-- window` line, with --undo --schema=DUMP; has to restore the rows before it
  schema  that window, forwards, with --schema=DUMP
  bare    that window with no schema at all
  osp     the default format, replayed by a small consumer
  merge   the whole log with --merge=100 --annotate
  compact the whole log with --compact
Only on request:
  windows       the same with --merge=2, which makes the windows tiny
  compact-undo  `undo` with --compact

An account without global privileges runs the scripts of `binary`, `text`, `undo` and `schema`, unless they hold
BINLOG or statements about accounts. Root runs the others.

A case is SQL run as root in an empty database `d`; @SCRATCH@ names a scratch folder. Header lines:
  -- only: FLAVOR...     where `mariadb` covers `mariadb11` too     -- not: FLAVOR...
  -- formats: ROW STATEMENT MIXED     -- server: --mysqld-option...
  -- allow: opaque       BINLOG statements may appear (always allowed in `bare`)
  -- allow: different    `text` need not equal `binary`
  -- allow: twins        the undo may take equal rows for a sign that it has been run, and need its remedy
  -- allow: errors       statements of the workload may fail
  -- no-undo: CAUSE...   --undo may refuse, with no output, for one of these keys of UNDO_REFUSALS
"""
import argparse
import contextlib
import re
import shlex
import shutil
import sys
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import servers
from servers import Failure

# In this order most ways find the target as they need it.
WAYS = ["binary", "text", "undo", "schema", "bare", "osp", "merge", "compact"]
ALL_WAYS = WAYS + ["windows", "compact-undo"]
WINDOW_WAYS = {"undo", "schema", "bare", "compact-undo"}
UNDO_REFUSALS = {
    "cascade": "a foreign key may have cascaded",
    "ddl": "the log does not hold what DDL replaces",
    "partial": "its row images are partial",
    "statement": "it is logged as a statement",
    "unspelt": "a row holds a value that no SQL spells",
    "versioned": "it is system-versioned",
}


@dataclass
class Case:
    name: str
    setup: str
    window: str
    header: dict[str, list[str]]

    @classmethod
    def parse(cls, name, text):
        header = defaultdict(list)
        for key, words in re.findall(r"^-- (only|not|formats|server|allow|no-undo): (.*)$", text, re.M):
            header[key] += words.split()
        setup, _, window = text.partition("\n-- window\n")
        return cls(name, setup, window, header)

    @classmethod
    def read(cls, path):
        return cls.parse(path.stem, path.read_bytes().decode(errors="surrogateescape"))

    def runs_on(self, flavor):
        named = not {flavor, flavor.removesuffix("11")}.isdisjoint(self.header["only"] or [flavor])
        return named and flavor not in self.header["not"]


@contextlib.contextmanager
def server_pair(flavor, options=()):
    """A source and a target. Their time zones differ, so that a script has to bring its own."""
    with servers.Server(flavor, *options) as source, \
            servers.Server(flavor, *options, "--default-time-zone=+05:30") as target:
        yield source, target


class Trial:
    """One case in one binlog format, run on the source server and ready to be checked on the target."""

    def __init__(self, case, binlog_format, source, target, arguments):
        self.case, self.source, self.target, self.arguments = case, source, target, arguments
        self.allow = case.header["allow"]
        self.ways = [way for way in ALL_WAYS if way not in WINDOW_WAYS or case.window and binlog_format == "ROW"]
        self.scratch = Path(tempfile.mkdtemp(dir=source.folder))
        self.logs, self.snapshots = [], [None]  # The rows after none, one and two of the logs.
        self.applied = None  # How many logs the target is known to be equal to.
        self.proven = set()
        self.last_run = None
        source.clear()
        source.rows(f"SET GLOBAL binlog_format={binlog_format}")
        source.rotate()
        self.work(case.setup)
        if case.window:
            self.schema = self.scratch / "schema.sql"
            self.schema.write_bytes(source.dump("--no-data", "--skip-dump-date"))
            self.work(case.window)

    def work(self, sql):
        options = ["--force"] * ("errors" in self.allow)
        self.source.execute(sql.replace("@SCRATCH@", str(self.scratch)), *options)
        self.logs.append(self.source.rotate())
        self.snapshots.append(self.source.snapshot())

    def convert(self, *options, stdin=b""):
        self.last_run = servers.attempt(*self.arguments.program, *options, stdin=stdin)
        return servers.output(self.last_run)

    def check(self, way):
        """Raise Failure unless the way gives the source's rows."""
        whole = len(self.logs)
        if way == "binary":
            self.replay_as_app(self.readable(self.convert("--format=sql", *self.logs)), 0, whole)
        elif way == "text":
            script = self.convert("--format=sql", stdin=self.source.mysqlbinlog(*self.logs))
            body = servers.harness.body
            if "different" not in self.allow and body(script) != body(self.convert("--format=sql", *self.logs)):
                raise Failure("differs from the script made from the binary file")
            self.replay_as_app(self.readable(script), 0, whole)
        elif way in ("undo", "compact-undo"):
            self.check_undo(*["--compact"] * (way != "undo"))
        elif way in ("compact", "windows"):
            options = ["--compact"] + ["--merge=2"] * (way == "windows")
            self.replay(self.readable(self.convert("--format=sql", *options, *self.logs)), 0, whole)
        elif way == "schema":
            script = self.convert("--format=sql", f"--schema={self.schema}", self.logs[1])
            self.replay_as_app(self.readable(script), 1, 2)
        elif way == "bare":
            self.replay(self.convert("--format=sql", self.logs[1]), 1, 2)
        elif way == "osp":
            self.replay(servers.osp_to_sql(self.readable(self.convert(*self.logs))), 0, whole, "--binary-mode")
        else:
            self.replay(self.readable(self.convert("--format=sql", "--merge=100", "--annotate", *self.logs)), 0, whole)

    def check_undo(self, *options):
        try:
            script = self.convert("--format=sql", "--undo", *options, f"--schema={self.schema}", self.logs[1])
        except Failure as failure:
            expected = any(UNDO_REFUSALS[cause] in str(failure) for cause in self.case.header["no-undo"])
            if expected and self.last_run.returncode == 1 and not self.last_run.stdout:
                return
            raise
        try:
            self.replay_as_app(self.readable(script), 2, 1)
        except Failure as failure:
            if "twins" not in self.allow or "--allow=duplicate-rows" not in str(failure):
                raise
            self.replay(self.convert(*self.last_run.args[len(self.arguments.program):], "--allow=duplicate-rows"), 2, 1)

    def readable(self, script):
        if "opaque" not in self.allow and re.search(rb"^BINLOG '", script, re.M):
            notes = " ".join(self.last_run.stderr.decode(errors="replace").splitlines())
            raise Failure(f"holds BINLOG statements where readable SQL is possible: {notes[:400]}")
        return script

    def replay_as_app(self, script, start, end):
        """It stands in for root as the definer too, as if it had run the workload."""
        if re.search(rb"^(BINLOG '|GRANT |REVOKE |(CREATE|ALTER|DROP) (USER|ROLE) )", script, re.M):
            self.replay(script, start, end)
        else:
            self.target.rows("CREATE USER IF NOT EXISTS app@localhost; GRANT ALL ON `%`.* TO app@localhost")
            self.replay(re.sub(rb'DEFINER=([`"])root\1', rb"DEFINER=\1app\1", script), start, end, "--user=app")

    def replay(self, script, start, end, *client_options):
        """The script has to take the target from the state after `start` logs to that after `end` logs."""
        if (script, start, end) in self.proven:
            return
        applied, self.applied = self.applied, None
        if applied != start:
            self.prepare_target(start)
        self.target.replay(script, *client_options)
        servers.compare(self.target.snapshot(), self.snapshots[end])
        self.applied = end
        self.proven.add((script, start, end))

    def prepare_target(self, count):
        """Bring the target to the state after `count` logs. mysqlbinlog's script fails at that for some."""
        self.target.clear()
        if count:
            self.target.replay(servers.run(servers.harness.PROGRAM, "--format=sql", *self.logs[:count]))
            servers.compare(self.target.snapshot(), self.snapshots[count])

    def failures(self, ways):
        """{way: its Failure, or None} for those of `ways` that apply."""
        results = {}
        for way in (way for way in self.ways if way in ways):
            try:
                results[way] = self.check(way)
            except Failure as failure:
                results[way] = failure
                if self.arguments.keep:
                    self.keep(self.arguments.keep / f"{self.source.flavor}.{self.case.name}", way)
        return results

    def keep(self, folder, way):
        shutil.copytree(self.scratch, folder, dirs_exist_ok=True)
        (folder / f"{way}.script").write_bytes(self.last_run.stdout if self.last_run else b"")
        for number, log in enumerate(self.logs, 1):
            shutil.copy(log, folder / f"{number}.bin")
            (folder / f"{number}.txt").write_bytes(self.source.mysqlbinlog(log))


def check_cases(cases, pair, arguments):
    """Yield the label of each check, and its Failure or None."""
    for case in cases:
        for binlog_format in case.header["formats"] or ["ROW"]:
            label = f"{pair[0].flavor} {case.name} {binlog_format}"
            try:
                trial = Trial(case, binlog_format, *pair, arguments)
            except Failure as failure:
                yield f"{label} workload", failure
                continue
            for way, failure in trial.failures(arguments.way or WAYS).items():
                yield f"{label} {way}", failure


def argument_parser(description):
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--program", type=shlex.split, default=[servers.harness.PROGRAM], help="with its options")
    parser.add_argument("--flavor", action="append", choices=servers.FLAVORS, help="default: $FLAVORS, or all")
    parser.add_argument("--way", action="append", choices=ALL_WAYS, help="default: all that are not on request")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="leave the logs and scripts of what fails here")
    return parser


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("cases", nargs="*", type=Path, help="default: every file in cases/")
    arguments = parser.parse_args()
    cases = [Case.read(path) for path in arguments.cases or sorted((servers.HERE / "cases").glob("*.sql"))]
    passed = failed = 0
    for flavor in arguments.flavor or servers.chosen_flavors():
        groups = defaultdict(list)
        for case in cases:
            if case.runs_on(flavor):
                groups[tuple(case.header["server"])].append(case)
        for options, group in groups.items():
            with server_pair(flavor, options) as pair:
                for label, failure in check_cases(group, pair, arguments):
                    if failure:
                        print(f"FAIL {label}: {failure}", flush=True)
                    passed, failed = passed + (not failure), failed + bool(failure)
    print(f"{passed} passed, {failed} failed")
    return 0 if passed and not failed else 1


if __name__ == "__main__":
    sys.exit(main())
