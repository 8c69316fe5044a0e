// What the views show: the search, seen through the user's choices.

import { findTests } from "./find.js";
import { groupsOf } from "./groups.js";
import { fitted } from "./scales.js";
import { byRank, rankedFirst } from "./search.js";

function filterTests(search, { groups, ranges, categories }) {
  const tests = [];
  for (const { key, value, text, scale } of [...search.parameters, ...search.metrics]) {
    const [[low, high], names] = [ranges.get(key) ?? [], categories.get(key)];
    if (ranges.has(key) && !scale?.names) tests.push((trial) => value(trial) >= low && value(trial) <= high);
    if (names) tests.push((trial) => names.has(text(trial)));
  }
  if (groups.size) tests.push((trial) => groupsOf(search, trial).some((group) => groups.has(group)));
  return tests;
}

/** At most `most` of the items, evenly spaced. */
export function spread(items, most) {
  if (items.length <= most) return items;
  return Array.from({ length: most }, (_, at) => items[Math.floor((at * items.length) / most)]);
}

/** By an experiment's trials, which are a new list whenever anything about them has changed. */
const lastScenes = new WeakMap();

/** The same object as before, if only the table's order, page or selection has changed. */
export function sceneOf(search, choices) {
  const key = JSON.stringify([choices.filters, choices.metric, [...choices.logs], choices.clip, choices.axes]);
  const last = lastScenes.get(search.trials);
  const scene = last?.key === key ? last.scene : newScene(search, choices);
  lastScenes.set(search.trials, { key, scene });
  return scene;
}

/** For a view that shows nothing but the scene, and so need not be drawn again for the same one. */
export function onNewScene(update) {
  let last = null;
  return (scene) => scene === last || update((last = scene));
}

function newScene(search, choices) {
  const metric = search.metrics.find((column) => column.name === choices.metric) ?? search.objectives[0];
  const found = findTests(search, choices.text);
  const tests = [...filterTests(search, choices), ...found.tests];
  const chosen = search.trials.filter((trial) => tests.every((test) => test(trial)));
  const passed = new Uint8Array(search.trials.length + 1);
  for (const trial of chosen) passed[trial.number] = 1;
  const scales = new Map();
  const rankings = new Map();

  /** How a metric's values are to be fitted. The far end of a Pareto front is no outlier. */
  const fitting = (column) => ({
    log: choices.logs.has(column.name),
    clip: choices.clip && search.objectives.length === 1 ? column.objective?.type : "",
  });

  /** The trials with a number for a metric: the best or highest first, and last those that cannot win. */
  function rankedBy(column) {
    const { value, sign } = column;
    const order = (one, other) => rankedFirst(one, other) || sign * (value(one) - value(other)) || byRank(one, other);
    if (!rankings.has(column)) rankings.set(column, search.trials.filter((trial) => !Number.isNaN(value(trial))).sort(order));
    return rankings.get(column);
  }

  return {
    search,
    metric,
    chosen,
    fitting,
    /** What is wrong with the filters that were typed. */
    faults: found.faults,
    isChosen: (trial) => passed[trial.number] === 1,
    scaleOf(column) {
      if (!column.scale && !scales.has(column)) {
        scales.set(column, fitted(search.trials.map(column.value).filter(Number.isFinite), fitting(column)));
      }
      return column.scale ?? scales.get(column);
    },
    rankedBy,
    get ranked() {
      return rankedBy(metric);
    },
    /** The metric that says which trials are better. Only an objective has a known direction. */
    judge: metric.objective ? metric : search.objectives[0],
    /** Why a plot of the metric would be empty, if it would. */
    get lack() {
      if (!search.trials.length) return search.loading ? "Loading…" : "No trial has started yet.";
      return this.ranked.length ? "" : `No trial has ended with a number for ${metric.name}.`;
    },
  };
}
