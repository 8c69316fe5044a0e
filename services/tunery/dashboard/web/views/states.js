// The states of experiments and trials: their names, badges, bars and legends.

import { h } from "../dom.js";
import { count } from "../format.js";
import { marksOf } from "../model/groups.js";

const NAMES = {
  EarlyStopped: "Stopped early",
  MetricsUnavailable: "No result",
  Created: "Pending",
  Front: "Pareto front",
  Partial: "Cannot win",
  Discarded: "Not counted",
  best: "Best",
};

export const STATES = ["Succeeded", "EarlyStopped", "Failed", "MetricsUnavailable", "Killed", "Running", "Created"];

export const stateName = (state) => (Object.hasOwn(NAMES, state) ? NAMES[state] : state);

export const swatch = (state) => h("i.swatch", { "data-state": state });

export const badge = (state) => h("span.badge", { "data-state": state }, stateName(state));

export const tags = (search, trial) => [trial === search.best && badge("best"), marksOf(search, trial).map(badge)];

export const legend = (states) => states.map((state) => state && h("span.key", {}, swatch(state), stateName(state)));

const ENDINGS = { EarlyStopped: "✕", Diverged: "▲" };

/** On a curve, some states are a mark at its end. */
export const curveLegend = (states) =>
  states.map((state) =>
    h("span.key", {},
      ENDINGS[state] ? h("i.ending", { "data-state": state }, ENDINGS[state]) : swatch(state),
      stateName(state),
    ),
  );

const total = (counts) => STATES.reduce((sum, state) => sum + counts[state], 0);

export function progressText({ counts, budget }) {
  return count(total(counts) - counts.Running - counts.Created) + (budget ? ` / ${count(budget)}` : "");
}

export function progress({ counts, budget }) {
  const [whole, present] = [Math.max(budget ?? 0, total(counts)), STATES.filter((state) => counts[state])];
  const label = present.map((state) => `${stateName(state)}: ${count(counts[state])}`).join(", ") || "No trials";
  return h("div.progress", { role: "img", "aria-label": label, title: label },
    present.map((state) => h("i", { "data-state": state, style: { width: `${(counts[state] / whole) * 100}%` } })),
  );
}
