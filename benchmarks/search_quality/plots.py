"""The comparison as pictures."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from benchmarks.search_quality.comparison import LEAST_WINS, MOST_TRIALS_TO_MATCH, Tally, within

_PEERS = {
    "optuna-gp": ("Optuna GP", "#0072B2"),
    "optuna-tpe": ("Optuna TPE", "#D55E00"),
    "hyperopt": ("hyperopt", "#009E73"),
    "skopt": ("scikit-optimize", "#CC79A7"),
    "random": ("random search", "#666666"),
}
_PANELS = {"all": "All problems", "BBOB": "BBOB functions", "real": "scikit-learn tasks"}
_TARGET = {"color": "black", "linestyle": ":", "linewidth": 1}


def _panels(title, pairs_by_peer):
    """The figure, and for each panel its group, its axes and each peer's label, colour and pairs."""
    figure = Figure(figsize=(10, 3.4), layout="constrained")
    figure.suptitle(title)
    panels = []
    for axes, (group, name) in zip(figure.subplots(1, 3, sharey=True), _PANELS.items(), strict=True):
        axes.set_title(name, fontsize=10)
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(color="#eeeeee")
        series = [(*_PEERS[peer], within(group, pairs)) for peer, pairs in pairs_by_peer.items()]
        panels.append((group, axes, [each for each in series if each[-1]]))
    return figure, panels


def win_rates(pairs_by_peer):
    title = "Pairs in which Tunery ends better, with 95% intervals (dotted: the target)"
    figure, panels = _panels(title, pairs_by_peer)
    for group, axes, series in panels:
        for label, colour, pairs in series:
            tally = Tally.of(pairs)
            axes.plot(tally.interval, [label] * 2, color=colour)
            axes.plot(tally.rate, label, "o", color=colour)
            axes.text(0.02, label, f"{tally.wins} of {tally.pairs}", va="center", fontsize=8)
        if group in LEAST_WINS:
            axes.axvline(LEAST_WINS[group], **_TARGET)
        axes.set_xlim(0, 1.02)
        axes.xaxis.set_major_formatter(PercentFormatter(1))
    figure.axes[0].invert_yaxis()
    return figure


def trials_to_match(pairs_by_peer):
    title = "Pairs in which Tunery has matched the peer's final result (+: the target)"
    figure, panels = _panels(title, pairs_by_peer)
    for _, axes, series in panels:
        for label, colour, pairs in series:
            trials = np.arange(1, pairs[0].case.trials + 1)
            needed = np.array([each.trials_to_match for each in pairs])
            axes.plot(trials, (needed[:, None] <= trials).mean(axis=0), color=colour, label=label)
        axes.plot(MOST_TRIALS_TO_MATCH, 0.5, "k+", markersize=10)
        axes.set(xlabel="Tunery's trials", ylim=(0, 1.02))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside right center", frameon=False)
    return figure


def save(pairs_by_peer, folder):
    folder.mkdir(parents=True, exist_ok=True)
    win_rates(pairs_by_peer).savefig(folder / "search-win-rates.png", dpi=110)
    trials_to_match(pairs_by_peer).savefig(folder / "search-trials-to-match.png", dpi=110)
