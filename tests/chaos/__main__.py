"""Runs local experiments on a private MySQL under random faults, and checks what must hold. Needs Linux.

Usage: python -m tests.chaos --faults 500 --seed 1
"""

import argparse
import itertools
import os
import shutil
import signal
import sys
import tempfile
from contextlib import ExitStack, closing
from pathlib import Path

from tests.chaos import family
from tests.chaos.disks import small_disk
from tests.chaos.local_faults import DATABASE_DISK, PROCESS_KINDS, RACE, STATE_DISK, LocalFaults
from tests.chaos.local_round import LocalRound
from tests.chaos.schedule import schedule
from tests.chaos.searches import REPORTS, searches
from tests.chaos.tally import Tally
from tests.support.database_servers import MySql
from tests.support.mounts import in_own_mounts

_INSIDE = "TUNERY_CHAOS_HAS_OWN_MOUNTS"


def read_options():
    parser = argparse.ArgumentParser(prog="python -m tests.chaos", description=__doc__.splitlines()[0])
    kinds = [*PROCESS_KINDS, RACE, STATE_DISK, DATABASE_DISK]
    parser.add_argument("--faults", type=int, default=500, help="how many in all")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--trials", type=int, default=30, help="each experiment's budget")
    parser.add_argument("--kinds", nargs="+", choices=kinds, default=kinds, metavar="KIND", help=str(kinds))
    parser.add_argument("--collectors", nargs="+", choices=REPORTS, default=list(REPORTS))
    parser.add_argument(
        "--lasting",
        type=float,
        default=0.04,
        help="the share of faults that last until the experiment says why it waits",
    )
    return parser.parse_args()


def run(options, scratch, server, disks):
    kinds = [kind for kind in options.kinds if kind in (*PROCESS_KINDS, RACE) or kind in disks]
    planned = list(schedule(options.seed, kinds, options.faults if kinds else 0, options.lasting))
    tally, numbers = Tally(), itertools.count(1)
    for search in searches(options.seed, options.collectors, options.trials):
        if not planned:
            break
        if not next_for(planned, search):
            continue
        folder = scratch / f"round-{next(numbers)}"
        home, database = scratch / "state" / folder.name, server.new_database()
        with closing(LocalRound(folder, home, database, search, disks.get(STATE_DISK))) as experiment:
            faults = LocalFaults(experiment, disks)
            while (fault := next_for(planned, search)) and faults.inject(fault):
                planned.remove(fault)
                tally.faults[fault.kind] += 1
                with (folder / "faults").open("a") as log:
                    print(f"at line {experiment.lines()} of the diary: {fault}", file=log)
            experiment.wait()
            faults.repair_all()
            found = tally.judge(folder.name, experiment.evidence())
        print(f"{folder.name}: {len(planned)} faults to go", *found, sep="\n  ", file=sys.stderr)
        shutil.move(home, folder / "home")
        if not found:
            shutil.rmtree(folder)
        elif not (folder / "faults").exists():
            break  # It goes wrong with no fault at all, and would for ever.
    return tally


def next_for(planned, search):
    """The first fault that this experiment has a victim for."""
    _, spec = search
    return next((each for each in planned if "earlyStopping" in spec or "early" not in each.kind), None)


def main():
    options = read_options()
    if not os.environ.get(_INSIDE) and (unshare := in_own_mounts()):
        command = [*unshare, sys.executable, "-m", __package__, *sys.argv[1:]]
        os.execvpe(command[0], command, os.environ | {_INSIDE: "1"})
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    family.adopt_orphans()
    scratch, disks = Path(tempfile.mkdtemp(prefix="tunery-chaos-")), {}
    with ExitStack() as stack:
        for kind, name, megabytes in ((STATE_DISK, "state", 32), (DATABASE_DISK, "database", 400)):
            (scratch / name).mkdir()
            if os.environ.get(_INSIDE):
                disks[kind] = stack.enter_context(small_disk(scratch / name, megabytes))
            else:
                print(f"left out, as no tmpfs can be mounted here: {kind}")
        tempfile.tempdir = str(scratch / "database")  # where the server makes its folder
        tally = run(options, scratch, stack.enter_context(MySql()), disks)
    print(tally)
    if tally.violations:
        sys.exit(f"the diaries, faults, logs and state of those experiments are in {scratch}")
    shutil.rmtree(scratch)


main()
