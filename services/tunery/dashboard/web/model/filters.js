// The filters of `tunery trials`, such as lr<0.001. A report has no server to ask, so this repeats
// results/filters.py, and a test holds the two to the same answers.

import { shortened } from "../format.js";
import { any, comparedWith } from "./exact.js";

const FILTER = /^(.+?)(<=|>=|!=|==|<|>|=)(.*)$/s;
const ORDERS = new Map([["<", [-1]], ["<=", [-1, 0]], [">", [1]], [">=", [0, 1]]]);
const ABOUT_A_TRIAL = {
  number: (trial) => trial.index + 1 || null,
  state: (trial) => trial.state,
  revision: (trial) => trial.revision,
  best_step: (trial) => trial.bestStep,
  duration: (trial) => (trial.start && trial.end ? Number((trial.end - trial.start).toFixed(6)) : null),
};

export class BadFilter extends Error {}

const listed = (names) => shortened(names.join(", "), 200);
const folded = (word) => word.replace(/[-_\s]/g, "").toLowerCase();

/** The user's names come before ours. `parameter:`, `metric:` or `trial:` says which is meant. */
function columnNamed(search, name) {
  const own = Object.entries(ABOUT_A_TRIAL).map(([label, value]) => ({
    key: `trial ${label}`,
    name: label,
    text: (trial) => value(trial)?.toString(),
  }));
  const columns = [...search.parameters, ...search.reported, ...own];
  const [first, second] = columns.filter((column) => column.name === name);
  if (search.reported.includes(second)) {
    throw new BadFilter(`${name} is a parameter and a metric: write parameter:${name} or metric:${name}`);
  }
  const found = first ?? columns.find((column) => column.key.replace(" ", ":") === name);
  if (found) return found;
  throw new BadFilter(`no trial has a value named ${name}: use one of ${listed(columns.map((column) => column.name))}`);
}

function stateNamed(search, text) {
  const states = Object.keys(search.experiment.counts);
  const state = states.find((each) => folded(each) === folded(text));
  if (state) return state;
  throw new BadFilter(`${text} is not a state: use one of ${listed(states)}`);
}

/** Gives a function that tells whether a cell is equal to what was written. */
function equality(search, column, written) {
  const text = written.trim();
  const choices = column.categorical ? column.scale.names : null;
  // The choices 010 and 10 differ.
  const exact =
    column.key === "trial state" ? stateNamed(search, text) : [written, text].find((each) => choices?.includes(each));
  if (exact != null) return (cell) => cell === exact;
  const compare = comparedWith(text);
  if (choices && !choices.some((choice) => compare(choice) === 0)) {
    throw new BadFilter(`${column.name} is never ${text || "empty"}: use one of ${listed(choices)}`);
  }
  if (!Number.isNaN(any(text))) return (cell) => compare(cell) === 0;
  return search.trials.some((trial) => column.text(trial) === text) ? (cell) => cell === text : null;
}

export const isFilter = (written) => FILTER.test(written);

/** Gives a test of a trial, or throws a BadFilter. A trial that lacks the value never matches. */
export function filterOf(search, written) {
  const [, name, comparison, value] = FILTER.exec(written);
  const [column, orders] = [columnNamed(search, name.trim()), ORDERS.get(comparison)];
  const compare = comparedWith(value);
  const holds = orders
    ? !Number.isNaN(any(value)) && ((cell) => orders.includes(compare(cell)))
    : equality(search, column, value);
  const got = value.trim() && `, got ${value.trim()}`;
  if (!holds) throw new BadFilter(`expected a number after ${name.trim()}${comparison}${got}`);
  return (trial) => column.text(trial) != null && holds(column.text(trial)) !== (comparison === "!=");
}
