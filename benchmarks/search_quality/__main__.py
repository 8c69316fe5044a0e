"""How good the results of `bayesianoptimization` are, beside other optimizers.

    python -m benchmarks.search_quality compare final --surrogates YAHPO_DATA --environments FOLDER
    python -m benchmarks.search_quality compare curves --families trained --peers ashacqr --cases 20
    python -m benchmarks.search_quality compare mix
    python -m benchmarks.search_quality run curves ashacqr
    python -m benchmarks.search_quality knowledge --surrogates YAHPO_DATA
    python -m benchmarks.search_quality ablate
    python -m benchmarks.search_quality cost

benchmarks/README.md says what to install. Every finished run is kept, so a command may be interrupted
and started again, and a peer runs only once. After changing a problem, delete its runs from the folder and
from peers/results. The exit status is 1 if a target is missed.
"""

import argparse
import sys
from functools import partial
from pathlib import Path

from tunery.suggestion.servicer import use_one_math_thread

use_one_math_thread()

from benchmarks.search_quality import comparison, knowledge  # noqa: E402
from benchmarks.search_quality.cases import HALVES, TRIALS, cases  # noqa: E402
from benchmarks.search_quality.ours import OURS  # noqa: E402
from benchmarks.search_quality.peers import PEERS, Remote  # noqa: E402
from benchmarks.search_quality.runs import DEFAULT_FOLDER, Traces, source_digest  # noqa: E402
from benchmarks.search_quality.tasks import FAMILIES, task_cases  # noqa: E402


def chosen_cases(options):
    if options.suite == "mix":
        return list(cases(options.half, options.cases or 144, options.trials))
    if not options.surrogates and options.families != ["trained"]:
        sys.exit("give --surrogates, a checkout of slds-lmu/yahpo_data, or else --families trained")
    count = options.cases or 34
    return list(task_cases(options.suite, options.half, count, options.families, options.surrogates))


def play_all(options, methods):
    traces, chosen = Traces(options.folder, options.revision), chosen_cases(options)
    for number, case in enumerate(chosen, start=1):
        for name in methods:
            if not traces.get(name, case):
                print(f"{number}/{len(chosen)} {case} {name}", file=sys.stderr)
                traces.ensure(name, OURS.get(name) or partial(Remote, options.environments, name), case)
    return ()


def compare(options):
    method = options.method or ("gp-auto" if options.suite == "curves" else "gp")
    peers = options.peers or list(comparison.TARGETS[options.suite])
    if not options.no_run:
        play_all(options, [name for name in (method, *peers) if "@" not in name])
    pairs = comparison.paired(Traces(options.folder, options.revision), method, peers, chosen_cases(options))
    if not pairs:
        sys.exit(f"{options.folder} holds no pair for revision {options.revision}; leave out --no-run")
    print(comparison.table(pairs))
    return comparison.misses(options.suite, pairs) if options.trials == TRIALS else ()


def vary(study, options):
    traces, chosen = Traces(options.folder, options.revision), chosen_cases(options)
    variants = options.variants or list(study.VARIANTS)
    if not options.no_run:
        study.run(traces, chosen, variants)
    print(study.table(traces, chosen, variants))
    return ()


def ablate(options):
    from benchmarks.search_quality import ablations

    return vary(ablations, options)


def measure_cost(_):
    from benchmarks.search_quality import cost

    return cost.report()


def method_name(name):
    if name not in PEERS and name.partition("@")[0] not in OURS:
        raise argparse.ArgumentTypeError(f"choose from {', '.join(OURS | PEERS)}")
    return name


def add_case_options(parser, half):
    add = parser.add_argument
    add("--half", choices=HALVES, default=half, help="default: %(default)s")
    add("--cases", type=int, help="how many; default: 144 of mix, or 34 of each family")
    add("--trials", type=int, default=TRIALS, help="in each run of mix; default: %(default)s")
    add("--families", nargs="+", choices=FAMILIES, default=list(FAMILIES))
    add("--surrogates", type=Path, help="a checkout of slds-lmu/yahpo_data")
    add("--environments", type=Path, default=DEFAULT_FOLDER / "environments", help="default: %(default)s")
    add("--folder", type=Path, default=DEFAULT_FOLDER, help="of our runs; default: %(default)s")
    add("--revision", default=source_digest(), help="names our runs; default: a source hash")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    commands = parser.add_subparsers(required=True)

    command = commands.add_parser("compare", help="play a method of ours against its peers")
    command.set_defaults(action=compare)
    command.add_argument("suite", choices=comparison.TARGETS)
    add_case_options(command, "held-out")
    command.add_argument("--method", type=method_name, help="default: gp, or for curves gp-auto")
    command.add_argument("--peers", nargs="+", type=method_name, help="NAME@REVISION reads kept runs")
    command.add_argument("--no-run", action="store_true", help="report on the runs that are kept")

    command = commands.add_parser("run", help="only make and keep the runs of some methods")
    command.set_defaults(action=lambda options: play_all(options, options.methods))
    command.add_argument("suite", choices=comparison.TARGETS)
    command.add_argument("methods", nargs="+", choices=OURS | PEERS)
    add_case_options(command, "held-out")

    command = commands.add_parser("ablate", help="measure what each part of the method contributes on mix")
    command.set_defaults(action=ablate, suite="mix")
    add_case_options(command, "tuning")
    command.add_argument("--variants", nargs="+", help="default: all in ablations.py")
    command.add_argument("--no-run", action="store_true", help="report on the runs that are kept")

    command = commands.add_parser("knowledge", help="measure what defaults and warm starts are worth")
    add_case_options(command, "held-out")
    command.set_defaults(action=partial(vary, knowledge), suite="final", families=["lcbench", "xgboost"])
    command.add_argument("--variants", nargs="+", choices=knowledge.VARIANTS, help="default: all")
    command.add_argument("--no-run", action="store_true", help="report on the runs that are kept")

    command = commands.add_parser("cost", help="measure CPU time and memory")
    command.set_defaults(action=measure_cost)

    options = parser.parse_args()
    sys.exit("\n".join(options.action(options)) or None)


if __name__ == "__main__":
    main()
