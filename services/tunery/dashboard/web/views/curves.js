// Learning curves, overlaid. A cross marks where a trial was stopped early.

import { Plot, brokenLine, marks } from "../charts/plot.js";
import { fill, h } from "../dom.js";
import { count, counted } from "../format.js";
import { clamped, fitted } from "../model/scales.js";
import { runsOf, stepScale } from "../model/steps.js";
import { spread } from "../model/view-state.js";
import { source } from "../source.js";
import { card } from "./card.js";
import { stateName, swatch } from "./states.js";

const MOST_CURVES = 60; // The server's limit for one call.
const MOST_KEPT = 2000;
const CROSS = "path://M0 2 2 0 5 3 8 0 10 2 7 5 10 8 8 10 5 7 2 10 0 8 3 5Z";
const ORDER = ["Killed", "MetricsUnavailable", "Failed", "EarlyStopped", "Succeeded", "Running", "best"];

/** Those that run, the best, and every so many of the rest, which stay much the same as more arrive. */
function worthDrawing(viewState) {
  const usable = (trial) => viewState.isChosen(trial) && trial.state !== "Created" && source.hasDetails(trial.name);
  const candidates = viewState.chosen.filter(usable);
  const running = candidates.filter((trial) => trial.state === "Running").slice(0, MOST_CURVES / 4);
  const best = [viewState.search.best, ...viewState.ranked].filter((trial) => trial && usable(trial));
  const picked = new Set([...running, ...best.slice(0, MOST_CURVES / 4)]);
  const stride = 2 ** Math.max(Math.floor(Math.log2(candidates.length / MOST_CURVES)), 0);
  const rest = candidates.filter((trial, at) => at % stride === 0 && !picked.has(trial));
  return [...picked, ...spread(rest, MOST_CURVES - picked.size)];
}

function picture(viewState, curves) {
  const { metric, search } = viewState;
  const all = [...curves.values()].flat();
  const runs = new Map([...curves].map(([trial, points]) => [trial.name, runsOf(points)]));
  const x = stepScale([...runs.values()].flat());
  const y = fitted(all.map(([, value]) => value), viewState.fitting(metric));
  const inUnits = ([place, value]) => [x.unit(place), clamped(y.unit(value), -0.1, 1.1)];
  const lines = new Map([...runs].map(([name, own]) => [name, own.map((run) => run.map(inUnits))]));
  const shapes = new Map([...lines].map(([name, own]) => [name, own.flat()]));
  const kind = (trial) => (trial === search.best ? "best" : trial.state);
  const trials = [...curves.keys()].sort((one, other) => ORDER.indexOf(kind(one)) - ORDER.indexOf(kind(other)));
  const look = (trial) => (["best", "Running"].includes(kind(trial)) ? { width: 2.5 } : { width: 1.2, opacity: 0.55 });
  const stops = trials.filter((trial) => trial.state === "EarlyStopped").map((trial) => shapes.get(trial.name).at(-1));
  return {
    x,
    y,
    xName: "step",
    description: `${counted(trials.length, "curve")} of ${metric.name}, ${count(stops.length)} stopped early`,
    series: [
      ...trials.map((trial) => brokenLine(lines.get(trial.name), kind(trial), look(trial))),
      marks(stops.map(([across, up]) => [across, clamped(up)]), "EarlyStopped", { symbol: CROSS, size: 9, opacity: 1 }),
    ],
    trials,
    shape: (trial) => shapes.get(trial.name),
  };
}

export function curvesView(page) {
  const plot = new Plot(page);
  const { element, beside } = card("curves", "Learning curves", plot.element);
  /** By metric and trial: `{points, final, at}`, where `at` is the search's time when they were asked for. */
  const kept = new Map();
  let [viewState, asking, failure] = [null, false, null];
  const keyOf = (trial, metric) => `${metric} ${trial.name}`;

  async function ask(trials, metric, at) {
    asking = true;
    try {
      const answer = new Map((await source.curves(page.place, trials.map((trial) => trial.name), metric)).curves);
      for (const key of [...kept.keys()].slice(0, -MOST_KEPT)) kept.delete(key);
      for (const trial of trials) {
        kept.set(keyOf(trial, metric), { points: answer.get(trial.name) ?? [], final: Boolean(trial.end), at });
      }
      failure = null;
    } catch (error) {
      failure = { message: `The curves cannot be read: ${error.message}.`, at };
    }
    asking = false;
    plot.show(describe);
  }

  function describe() {
    const [wanted, metric, { now }] = [worthDrawing(viewState), viewState.metric.name, viewState.search];
    const entry = (trial) => kept.get(keyOf(trial, metric));
    const stale = wanted.filter((trial) => !entry(trial)?.final && entry(trial)?.at !== now);
    if (stale.length && !asking && failure?.at !== now) ask(stale, metric, now);
    const curves = new Map(wanted.map((trial) => [trial, entry(trial)?.points]).filter(([, points]) => points?.length));
    const states = new Set([...curves.keys()].map((trial) => trial.state));
    const overlaid = !failure && [...curves.values()].some((points) => points.length > 1);
    fill(beside, overlaid && [
      wanted.length < viewState.chosen.length && h("span", {}, `${curves.size} of ${count(viewState.chosen.length)}`),
      ORDER.filter((state) => states.has(state)).reverse().map((state) =>
        h("span.key", {}, state === "EarlyStopped" ? h("i.cross", {}, "✕") : swatch(state), stateName(state)),
      ),
    ]);
    if (overlaid) return picture(viewState, curves);
    if (failure) return failure.message;
    if (asking && stale.some((trial) => !entry(trial))) return "Loading…";
    if (!wanted.length) return viewState.search.trials.length ? "No trial with a curve passes the filters." : viewState.lack;
    return `Curves appear once a trial reports ${metric} more than once, such as after each epoch.`;
  }

  function update(next) {
    viewState = next;
    plot.show(describe);
  }

  return { element, update, tick: (next) => (failure || next.search.experiment.counts.Running) && update(next) };
}
