"""How good the results of `bayesianoptimization` are, beside other optimizers.

    pip install -r benchmarks/search_quality/requirements.txt
    python -m benchmarks.search_quality compare [--plots FOLDER]
    python -m benchmarks.search_quality compare --trials 500 --cases 12 --peers optuna-tpe
    python -m benchmarks.search_quality ablate
    python -m benchmarks.search_quality cost

Every finished run is kept, so a command may be interrupted and started again, and a peer runs only once.
Empty the folder after changing a problem. The exit status is 1 if a target is missed.
"""

import argparse
import sys
from functools import partial
from pathlib import Path

from tunery.suggestion.servicer import use_one_math_thread

use_one_math_thread()

from benchmarks.search_quality import ablations, comparison, cost, plots  # noqa: E402
from benchmarks.search_quality.cases import HALVES, TRIALS, cases  # noqa: E402
from benchmarks.search_quality.ours import Served  # noqa: E402
from benchmarks.search_quality.peers import PEERS  # noqa: E402
from benchmarks.search_quality.runs import DEFAULT_FOLDER, Traces, engine_digest  # noqa: E402
from tests.support.suggestions import suggestion_server  # noqa: E402


def compare(options):
    traces = Traces(options.folder, options.revision)
    chosen = list(cases(options.half, options.cases, options.trials))
    if not options.no_run:
        with suggestion_server("--log-level", "warning") as stub:
            players = {comparison.OURS: partial(Served, stub)} | {name: PEERS[name] for name in options.peers}
            for number, case in enumerate(chosen, start=1):
                print(f"{number}/{len(chosen)} {case}", file=sys.stderr)
                for name, make_optimizer in players.items():
                    traces.ensure(name, make_optimizer, case)
    pairs = comparison.paired(traces, options.peers, chosen)
    if not pairs:
        sys.exit(
            f"{options.folder} holds no pair of runs for revision {options.revision}; leave out --no-run"
        )
    print(comparison.table(pairs))
    if options.plots:
        plots.save(pairs, options.plots)
    return comparison.misses(pairs) if options.trials == TRIALS else ()


def ablate(options):
    traces = Traces(options.folder, options.revision)
    chosen = list(cases(options.half, options.cases))
    if not options.no_run:
        ablations.run(traces, chosen, options.variants)
    print(ablations.table(traces, chosen, options.variants))
    return ()


def add_case_options(parser, half, count):
    parser.add_argument("--half", choices=HALVES, default=half, help="default: %(default)s")
    parser.add_argument("--cases", type=int, default=count, help="how many; default: %(default)s")
    parser.add_argument("--no-run", action="store_true", help="report on the runs that are kept")
    parser.add_argument("--folder", type=Path, default=DEFAULT_FOLDER, help="of runs; default: %(default)s")
    parser.add_argument("--revision", default=engine_digest(), help="names our runs; default: a source hash")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    commands = parser.add_subparsers(required=True)

    command = commands.add_parser("compare", help="play the gRPC service against its peers")
    command.set_defaults(action=compare)
    add_case_options(command, "held-out", 144)
    command.add_argument("--trials", type=int, default=TRIALS, help="in each run; default: %(default)s")
    command.add_argument("--peers", nargs="*", choices=PEERS, default=list(PEERS))
    command.add_argument("--plots", type=Path, metavar="FOLDER")

    command = commands.add_parser("ablate", help="measure what each part of the method contributes")
    command.set_defaults(action=ablate)
    add_case_options(command, "tuning", 144)
    command.add_argument(
        "--variants", nargs="+", choices=ablations.VARIANTS, default=list(ablations.VARIANTS)
    )

    command = commands.add_parser("cost", help="measure CPU time and memory")
    command.set_defaults(action=lambda _: cost.report())

    options = parser.parse_args()
    sys.exit("\n".join(options.action(options)) or None)


if __name__ == "__main__":
    main()
