#!/usr/bin/env python3
"""Time binlogconv and its peers side by side, and print the ratios of median wall time, furthest from its goal first.

`make bench BENCH_FLAGS='...'` runs this. A PATTERN is a regular expression for "GROUP: ROW"; see --list. With none,
every group runs but `replay` and `recovery`, which time servers in $TMPDIR.
Exit 1 if a row misses what it must reach.
"""
import argparse
import contextlib
import functools
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, replace
from pathlib import Path

import corpus
import recovery
import rows
from corpus import servers

INPUT = re.compile(r"@([\w.-]+)")
MOST_RUNS = 7
ENOUGH_SECONDS = 0.7  # A command that has taken this long in all is repeated only if --runs asks for it.
MEMORY_GOAL = 32  # MB.
PEERS = {"MYSQL84": "mysql84", "MYSQL57": "mysql57", "MARIADB": "mariadb"}

PROGRAMS = {"B": "binlogconv", "B_RELAY": "binlogconv-relay", "B_CLIENT": "examples/count-rows"}


class Stopwatch:
    """Runs commands. Each is measured once, however many rows share it."""

    def __init__(self, folder, scratch, least_runs):
        self.folder, self.scratch, self.least_runs = folder, scratch, least_runs
        self.server = None
        self.environment = servers.harness.environment(MAWK_PROGRAM=rows.MAWK_PROGRAM, OUT=str(scratch / "out"))

    def run(self, command, wrapper=""):
        shutil.rmtree(self.scratch / "out", ignore_errors=True)
        (self.scratch / "out").mkdir()
        variables = {name: servers.tool(flavor, "mysqlbinlog") for name, flavor in PEERS.items() if name in command}
        variables |= {name: f"{wrapper} {servers.harness.BUILD / path}" for name, path in PROGRAMS.items()}
        if "$CLIENT" in command:
            corpus.create_tables(self.server, corpus.SHAPES["oltp"])
            variables["CLIENT"] = " ".join(self.server.client())
        start = time.perf_counter()
        done = subprocess.run(["bash", "-e", "-o", "pipefail", "-c", INPUT.sub(r"\1", command)], cwd=self.folder,
                              env={**self.environment, **variables},
                              stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
        seconds = time.perf_counter() - start
        servers.output(done)
        return seconds

    def serve(self, server, scale):
        """Let $SOURCE be the option file of a server whose log $LOG has small transactions."""
        log = server.record(corpus.statements(corpus.SHAPES["oltp-small"], 3 * scale))
        options = self.scratch / "source.cnf"
        options.write_text(f"[client]\nsocket={server.folder}/sock\nuser=root\n")
        self.environment |= {"SOURCE": str(options), "LOG": log.name}

    @functools.cache
    def seconds(self, command):
        times = []
        least = max(self.least_runs, 3 if "$B" in command and "$CLIENT" not in command else 1)
        while len(times) < least or len(times) < MOST_RUNS and sum(times) < ENOUGH_SECONDS:
            times.append(self.run(command))
        return statistics.median(times)

    @functools.cache
    def megabytes(self, command):
        """The peak memory of binlogconv alone. This run also brings the inputs into the page cache."""
        report = self.scratch / "memory"
        self.run(command.removesuffix(" | $CLIENT"), f"/usr/bin/time -f %M -o {report}")
        return int(report.read_text()) / 1024


@dataclass
class Result:
    row: rows.Row
    ours: float
    peer: float
    cat: float
    megabytes: float
    memory_limit: float

    @property
    def ratio(self):
        return self.peer * self.row.size_factor / self.ours

    @property
    def misses(self):
        return ["TOO SLOW"] * (self.ratio < (self.row.must or 0)) + ["TOO LARGE"] * (self.megabytes > self.memory_limit)

    def cells(self):
        row = self.row
        short = ["below goal"] * (self.ratio < (row.goal or 0)) + ["memory above goal"] * (self.megabytes > MEMORY_GOAL)
        targets = [f"{target:.3g}x" if target else "-" for target in (row.must, row.goal)]
        return [row.name, row.against, f"{self.ratio:.2f}x" if self.ratio < 10 else f"{self.ratio:.1f}x", *targets,
                *(f"{seconds:.3f}" for seconds in (self.ours, self.peer, self.cat)), f"{self.megabytes:.0f}",
                ", ".join(self.misses or short)]


def measure(row, stopwatch):
    megabytes, limit = stopwatch.megabytes(row.ours), row.memory_limit
    if row.size_factor > 1:
        limit = min(limit, stopwatch.megabytes(row.peer) * 1.15)
    main_input = INPUT.search(row.ours)[1]
    cat = stopwatch.seconds(f"cat {main_input}" + "/*" * (stopwatch.folder / main_input).is_dir())
    return Result(row, stopwatch.seconds(row.ours), stopwatch.seconds(row.peer), cat, megabytes, limit)


def measure_recovery(row, stopwatch, scale):
    def recover(target):
        stopwatch.run(row.ours.replace("$TARGET", " ".join(target.client())))

    def catch_up(target):
        peaks.append(stopwatch.megabytes(row.ours.replace("$BACKLOG", race.relay_options(target))))

    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as stack:
        race, peaks = recovery.Race(Path(folder), row.keys, scale, stack), []
        if "$BACKLOG" in row.ours:
            return Result(row, race.time(catch_up), min(map(race.replica_seconds, (0, 4))),
                          stopwatch.seconds(f"cat {race.log}"), peaks[0], row.memory_limit)
        row = replace(row, ours=row.ours.replace("$DUMP", str(race.dump)).replace("$LOG", str(race.log)))
        megabytes = stopwatch.megabytes(row.ours.removesuffix(" | $TARGET"))
        return Result(row, race.time(recover), min(map(race.applier_seconds, (0, 4))),
                      stopwatch.seconds(f"cat {race.log}"), megabytes, row.memory_limit)


def print_table(results):
    """A Markdown table that also reads well on a terminal."""
    results = sorted(results, key=lambda result: result.ratio / result.row.goal if result.row.goal else float("inf"))
    lines = [["Work", "Against", "Ratio", "Must", "Goal", "Ours s", "Peer s", "cat s", "MB", "Verdict"]]
    lines += [result.cells() for result in results]
    widths = [max(map(len, column)) for column in zip(*lines)]
    lines.insert(1, ["-" * width for width in widths])
    for line in lines:
        print("| " + " | ".join(cell.rjust(width) if 2 <= index <= 8 else cell.ljust(width)
                                for index, (cell, width) in enumerate(zip(line, widths))) + " |")


def machine():
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.M)
    return f"{model[1] if model else os.uname().machine}, {len(os.sched_getaffinity(0))} cores"


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("patterns", nargs="*", type=re.compile, metavar="PATTERN")
    parser.add_argument("--dir", type=Path, default=os.environ.get("BENCH_DIR") or "bench-data",
                        help="where the inputs are kept, about 9 GB (default: $BENCH_DIR, or bench-data)")
    parser.add_argument("--scale", type=float, default=100, help="size of the inputs (default: 100)")
    parser.add_argument("--runs", type=int, default=1, help="least runs of each command (default: ours 3, peers 1)")
    parser.add_argument("--list", action="store_true", help="only show the rows and their commands")
    parser.add_argument("--prepare", action="store_true", help="only make the inputs")
    return parser.parse_args()


def main():
    arguments = parse_arguments()
    patterns = arguments.patterns or [re.compile("^(?!replay:|recovery:)")]
    chosen = [(f"{group}: {row.name}", row) for group, members in rows.GROUPS.items() for row in members
              if any(pattern.search(f"{group}: {row.name}") for pattern in patterns)]
    if not chosen:
        sys.exit("no row matches; see --list")
    if arguments.list:
        for label, row in chosen:
            print(f"{label}\n    {row.ours}\n    {row.peer}")
        return 0

    servers.run(servers.harness.SOURCE / "bootstrap", "--packages", "bzip2", "mawk", "time", "xz-utils", "zstd")
    folder = arguments.dir.resolve() / ("" if arguments.scale == 100 else f"scale-{arguments.scale:g}")
    inputs = corpus.Corpus(folder, arguments.scale)
    for _, row in chosen:
        for name in INPUT.findall(f"{row.ours} {row.peer}"):
            inputs.get(name)
    if arguments.prepare:
        return 0

    results, errors = [], []
    with contextlib.ExitStack() as stack:
        stopwatch = Stopwatch(folder, Path(stack.enter_context(tempfile.TemporaryDirectory())), arguments.runs)
        for label, row in chosen:
            print(label, file=sys.stderr, flush=True)
            if "$CLIENT" in row.ours and not stopwatch.server:
                stopwatch.server = stack.enter_context(
                    servers.Server("mysql84", "--sync-binlog=1", "--innodb-flush-log-at-trx-commit=1"))
            if "$SOURCE" in row.ours:
                stopwatch.serve(stack.enter_context(inputs.server(corpus.SHAPES["oltp"])), arguments.scale)
            try:
                results.append(measure_recovery(row, stopwatch, arguments.scale) if row.keys
                               else measure(row, stopwatch))
            except servers.Failure as failure:
                errors.append(f"FAILED {label}: {failure}")
    print(f"\n{machine()}; scale {arguments.scale:g}\n")
    print_table(results)
    missed = sum(bool(result.misses) for result in results) + len(errors)
    print("", *errors, f"{len(chosen) - missed} of {len(chosen)} rows reach what they must", sep="\n")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
