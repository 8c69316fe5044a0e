// What the views show: the search, seen through the user's choices.

import { fitted } from "./scales.js";
import { byRank, rankedFirst } from "./search.js";

export class Choices {
  metric = "";
  /** The metrics that have a log scale. */
  logs = new Set();
  clip = true;
  text = "";
  /** States, "Infeasible" and "Front". A trial in any of them passes; all do if there are none. */
  groups = new Set();
  /** By a column's key: the lowest and the highest value that pass. */
  ranges = new Map();

  get filtering() {
    return Boolean(this.text || this.groups.size || this.ranges.size);
  }

  clearFilters() {
    this.text = "";
    this.groups.clear();
    this.ranges.clear();
  }
}

function filters(search, { text, groups, ranges }) {
  const tests = [...search.parameters, ...search.metrics].flatMap(({ key, value }) => {
    const [low, high] = ranges.get(key) ?? [];
    return ranges.has(key) ? [(trial) => value(trial) >= low && value(trial) <= high] : [];
  });
  if (groups.size) {
    const [infeasible, front] = [groups.has("Infeasible"), groups.has("Front")];
    tests.push((t) => groups.has(t.state) || (infeasible && t.infeasible) || (front && search.front.has(t.name)));
  }
  const wordsOf = (trial) => (trial.words ||= [trial.name, trial.note, ...trial.parameters].join("\n").toLowerCase());
  for (const word of text.toLowerCase().split(/\s+/).filter(Boolean)) {
    tests.push((trial) => wordsOf(trial).includes(word));
  }
  return tests;
}

/** At most `most` of the items, evenly spaced. */
export function spread(items, most) {
  if (items.length <= most) return items;
  return Array.from({ length: most }, (_, at) => items[Math.floor((at * items.length) / most)]);
}

export function sceneOf(search, choices) {
  const metric = search.metrics.find((column) => column.name === choices.metric) ?? search.objectives[0];
  const tests = filters(search, choices);
  const chosen = search.trials.filter((trial) => tests.every((test) => test(trial)));
  const passed = new Uint8Array(search.trials.length + 1);
  for (const trial of chosen) passed[trial.number] = 1;
  const scales = new Map();
  let ranked = null;

  /** How a metric's values are to be fitted. The far end of a Pareto front is no outlier. */
  const fitting = (column) => ({
    log: choices.logs.has(column.name),
    clip: choices.clip && search.objectives.length === 1 ? column.objective?.type : "",
  });

  return {
    search,
    metric,
    chosen,
    fitting,
    /** Differs whenever the filters do. */
    filters: JSON.stringify([choices.text, ...choices.groups, ...choices.ranges]),
    isChosen: (trial) => passed[trial.number] === 1,
    scaleOf(column) {
      if (!column.scale && !scales.has(column)) {
        scales.set(column, fitted(search.trials.map(column.value).filter(Number.isFinite), fitting(column)));
      }
      return column.scale ?? scales.get(column);
    },
    /** The trials with a number for the metric: the best or highest first, and last those that cannot win. */
    get ranked() {
      const { value, sign } = metric;
      return (ranked ??= search.trials
        .filter((trial) => !Number.isNaN(value(trial)))
        .sort((one, other) => rankedFirst(one, other) || sign * (value(one) - value(other)) || byRank(one, other)));
    },
    /** Why a plot of the metric would be empty, if it would. */
    get lack() {
      if (!search.trials.length) return search.loading ? "Loading…" : "No trial has started yet.";
      return this.ranked.length ? "" : `No trial has ended with a number for ${metric.name}.`;
    },
  };
}
