// An experiment and its trials, kept current from the server's answers.
//
// A column is a parameter or a metric. Its `text(trial)` is the cell as it was written, if there is one, its
// `brief(trial)` is that text for a glance, and its `value(trial)` is what is plotted, or NaN. Its
// `number(trial)` is the finite number that the cell spells, whether or not it is plotted.

import { brief, distinct } from "../format.js";
import { finite } from "./exact.js";
import { Lineage } from "./lineage.js";
import { Categories, Scale } from "./scales.js";

const NO_MARKS = [];
const USUAL_TIER = [0, 0];
const MOST_LETTERS = 40;

function byFirstDifference(one, other) {
  const at = one.findIndex((value, place) => value !== other[place]);
  return at < 0 ? 0 : one[at] - other[at];
}

/** Only a trial that may be the best has a rank. A lower tier wins, whatever the values. */
const byTier = (one, other) =>
  one.rank && other.rank ? byFirstDifference(one.tier, other.tier) : !one.rank - !other.rank;

/** The server's order: by tier, by rank, and then the earlier one first. */
export function byRank(one, other) {
  if (!one.rank || !other.rank) return byTier(one, other);
  const earlier = one.index - other.index || (one.name < other.name ? -1 : 1);
  return byTier(one, other) || byFirstDifference(one.rank, other.rank) || earlier;
}

/** Puts the trials that may be the best before the others. */
export const rankedFirst = (one, other) => byTier(one, other) || one.infeasible - other.infeasible;

function asTrial(row) {
  const { parameters, metrics, index } = row;
  return {
    name: row.name,
    index,
    state: row.state,
    start: row.start,
    end: row.end,
    note: row.note ?? "",
    infeasible: Boolean(row.infeasible),
    hasResult: Boolean(row.hasResult),
    diverged: Boolean(row.diverged),
    partial: Boolean(row.partial),
    marks: row.marks ?? NO_MARKS,
    counts: !row.marks,
    revision: row.revision ?? 1,
    wish: row.wish,
    point: row.point,
    parent: row.parent,
    generation: row.generation,
    bestStep: row.bestStep,
    tier: row.tier ?? USUAL_TIER,
    rank: row.rank,
    parameters,
    metrics,
    parameterNumbers: parameters.map(finite),
    metricNumbers: metrics.map(finite),
    number: 0,
    words: "",
  };
}

function numberColumn(at, trials, declared) {
  const value = (trial) => trial.parameterNumbers[at] ?? NaN;
  let [min, max, whole] = [declared?.min ?? Infinity, declared?.max ?? -Infinity, true];
  for (const trial of trials) {
    const number = value(trial);
    if (number < min) min = number;
    if (number > max) max = number;
    if (number % 1) whole = false;
  }
  whole = declared ? declared.type === "int" : whole;
  return { value, scale: new Scale(min, max, { log: declared?.log && min > 0, whole }), varies: max > min };
}

function categoryColumn(at, trials, declared) {
  const names = new Set(declared?.values);
  for (const trial of trials) if (trial.parameters[at] != null) names.add(trial.parameters[at]);
  const ordered = [...names];
  const places = new Map(ordered.map((name, place) => [name, place]));
  const value = (trial) => places.get(trial.parameters[at]) ?? NaN;
  const labels = distinct(ordered, MOST_LETTERS);
  const label = (trial) => brief(labels[value(trial)] ?? "", trial.parameterNumbers[at]);
  return { value, brief: label, scale: new Categories(ordered), varies: names.size > 1 };
}

function parameterColumn(name, at, { trials, experiment }) {
  const declared = experiment.parameters.find((each) => each.name === name);
  const isNumber = (trial) => trial.parameters[at] == null || !Number.isNaN(trial.parameterNumbers[at]);
  const numeric = declared ? ["double", "int"].includes(declared.type) : trials.every(isNumber);
  return {
    key: `parameter ${name}`,
    name,
    numeric,
    categorical: declared?.type === "categorical",
    condition: declared?.condition,
    number: (trial) => trial.parameterNumbers[at] ?? NaN,
    text: (trial) => trial.parameters[at],
    brief: (trial) => brief(trial.parameters[at], trial.parameterNumbers[at]),
    ...(numeric ? numberColumn : categoryColumn)(at, trials, declared),
  };
}

function metricColumn(name, at, { trials, experiment }) {
  const objective = experiment.objectives.find((each) => each.metric === name);
  return {
    key: `metric ${name}`,
    name,
    objective,
    sign: objective?.type === "minimize" ? 1 : -1,
    numeric: trials.some((trial) => Number.isFinite(trial.metricNumbers[at])),
    text: (trial) => trial.metrics[at],
    brief: (trial) => brief(trial.metrics[at], trial.metricNumbers[at]),
    number: (trial) => trial.metricNumbers[at] ?? NaN,
    /** The result, also of a trial that does not count, such as an excluded one. */
    recorded: (trial) => (trial.hasResult ? (trial.metricNumbers[at] ?? NaN) : NaN),
    value: (trial) => (trial.hasResult && trial.counts ? (trial.metricNumbers[at] ?? NaN) : NaN),
  };
}

export class Search {
  #version = "";
  cursor = "";
  byName = new Map();
  /** Oldest first. A trial's `number` is its place here, from 1. */
  trials = [];

  /** Returns whether anything but the time has changed. */
  take(answer) {
    const version = JSON.stringify([answer.cursor, answer.loading, answer.experiment]);
    this.now = answer.now;
    if (version === this.#version) return false;
    this.#version = version;
    this.loading = answer.loading;
    this.cursor = answer.cursor;
    this.experiment = answer.experiment;
    this.front = new Set(answer.front);
    if (answer.whole) this.byName.clear();
    for (const name of answer.gone) this.byName.delete(name);
    for (const row of answer.rows) this.byName.set(row.name, asTrial(row));
    this.trials = [...this.byName.values()].sort((one, other) => one.index - other.index || one.start - other.start);
    this.trials.forEach((trial, at) => (trial.number = at + 1));
    this.parameters = answer.parameters.map((name, at) => parameterColumn(name, at, this));
    /** With the step counters, which can be filtered by but are not shown as metrics. */
    this.reported = answer.metrics.map((name, at) => metricColumn(name, at, this));
    this.metrics = this.reported.filter(({ name }) => !this.experiment.stepCounters.includes(name));
    this.objectives = this.experiment.objectives.map(({ metric }) => this.metrics.find(({ name }) => name === metric));
    this.best = this.byName.get(this.experiment.best);
    this.finalists = new Set(this.experiment.confirmation?.finalists.map(([name]) => name));
    /** For each objective, the trials that were the best so far. */
    this.records = answer.records.map((names) => names.map((name) => this.byName.get(name)));
    this.savings = answer.savings;
    this.lineage = new Lineage(this);
    return true;
  }
}
