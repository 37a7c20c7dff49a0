#!/usr/bin/env python3
"""Check seeded random workloads in every way that check.py knows.

Seeds run many at a time, each in its own database. When a batch fails, it is split until the seeds at fault are
found. `--print SEED` shows a seed as a case, and `--reduce SEED` the least of it that still fails: a start for cases/.
"""
import re
import sys

import check
import servers
from random_workload import KINDS, Workload, kind_of
from servers import Failure

BATCH_SIZE = 20


def seed_range(text):
    first, _, last = text.partition("-")
    return range(int(first), int(last or first) + 1)


def case_text(flavor, kind, setup, window):
    return f"-- only: {flavor}\n-- allow: twins errors\n{KINDS[kind]}{''.join(setup)}-- window\n{''.join(window)}"


class Runner:
    def __init__(self, pair, arguments):
        self.pair, self.flavor = pair, pair[0].flavor
        self.arguments, self.ways = arguments, arguments.way or check.WAYS

    def failures(self, seed, setup, window, ways):
        case = check.Case.parse(f"seed{seed}", case_text(self.flavor, kind_of(seed), setup, window))
        try:
            results = check.Trial(case, "ROW", *self.pair, self.arguments).failures(ways)
        except Failure as failure:
            return {"workload": failure}
        return {way: failure for way, failure in results.items() if failure}

    def failed_seeds(self, seeds, ways):
        """Check seeds of one kind together. Reports and returns those that fail."""
        workloads = [Workload(seed, self.flavor) for seed in seeds]
        failures = self.failures(seeds[0], [sql for workload in workloads for sql in workload.setup],
                                 [sql for workload in workloads for sql in workload.window], ways)
        if not failures:
            return []
        if len(seeds) > 1:
            named = {int(seed) for seed in re.findall(r"\bs(\d+)\b", " ".join(map(str, failures.values())))}
            suspects = [seed for seed in seeds if seed in named][:len(seeds) - 1] or seeds[:len(seeds) // 2]
            others = [seed for seed in seeds if seed not in suspects]
            # A way that stops at one seed says nothing of the others, but the ways that held need no second run.
            again = ways if "workload" in failures else list(failures)
            if failed := self.failed_seeds(suspects, again) + self.failed_seeds(others, again):
                return failed
        for way, failure in failures.items():
            print(f"FAIL {self.flavor} seed {' with '.join(map(str, seeds))} {way}: {failure}", flush=True)
        return seeds

    def check_seeds(self, seeds):
        failed = []
        for kind in KINDS:
            chosen = [seed for seed in seeds if kind_of(seed) == kind]
            for start in range(0, len(chosen), BATCH_SIZE):
                failed += self.failed_seeds(chosen[start:start + BATCH_SIZE], self.ways)
        return failed

    def reduce(self, seed):
        """Leave out ever smaller runs of statements while the first failure stays of the same sort."""
        def symptom(ways):
            failures = self.failures(seed, *parts, ways)
            return next(((way, re.sub(r"\d+", "", str(failure))[:24]) for way, failure in failures.items()), None)

        workload = Workload(seed, self.flavor)
        parts = [workload.setup, workload.window]
        wanted = symptom(self.ways)
        if not wanted:
            raise SystemExit(f"seed {seed} passes on {self.flavor}")
        for size in (8, 3, 1):
            for part in reversed(parts):
                for start in reversed(range(0, len(part), size)):
                    kept = part[:]
                    # Settings and USE stay: without them the rest would mean something else.
                    part[start:start + size] = [sql for sql in part[start:start + size]
                                                if sql.startswith(("SET sql_mode", "USE", "CREATE DATABASE"))]
                    if part != kept and symptom(wanted[:1]) != wanted:
                        part[:] = kept
        return case_text(self.flavor, workload.kind, *parts)


def main():
    parser = check.argument_parser(__doc__)
    parser.add_argument("seeds", type=seed_range, nargs="+", metavar="SEED[-SEED]")
    parser.add_argument("--print", action="store_true", help="only write each seed as a case")
    parser.add_argument("--reduce", action="store_true", help="write each failing seed as a smaller case")
    arguments = parser.parse_args()
    sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")
    seeds = [seed for seeds in arguments.seeds for seed in seeds]
    passed = failed = 0
    for flavor in arguments.flavor or servers.chosen_flavors():
        if arguments.print:
            for workload in (Workload(seed, flavor) for seed in seeds):
                print(case_text(flavor, workload.kind, workload.setup, workload.window), end="")
            continue
        with check.server_pair(flavor) as pair:
            runner = Runner(pair, arguments)
            if arguments.reduce:
                for seed in seeds:
                    print(runner.reduce(seed), end="", flush=True)
                continue
            bad = len(runner.check_seeds(seeds))
        print(f"{flavor}: {len(seeds) - bad} of {len(seeds)} seeds replay exactly", flush=True)
        passed, failed = passed + len(seeds) - bad, failed + bad
    if not (arguments.print or arguments.reduce):
        print(f"{passed} passed, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
