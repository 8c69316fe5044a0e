// Learning curves, with marks for a trial's result, for an early stop and for divergence.

import { clamped, fitted } from "../model/scales.js";
import { runsOf, stepScale } from "../model/steps.js";
import { brokenLine, marks } from "./plot.js";

const CROSS = "path://M0 2 2 0 5 3 8 0 10 2 7 5 10 8 8 10 5 7 2 10 0 8 3 5Z";

/** Just after the last number, which is often the result and has a mark of its own. */
export const divergenceMarks = (points, more = {}) =>
  marks(points, "Diverged", { symbol: "triangle", size: 11, opacity: 1, symbolOffset: [13, -1], ...more });

export const resultMarks = (points, colourName) =>
  marks(points, colourName, { symbol: "diamond", size: 13, opacity: 1 });

/** Where the trial's result lies on its curve of a metric. Null if that value was not measured at its step. */
export function resultPlace(trial, column, points) {
  const value = column?.recorded(trial);
  if (trial.bestStep == null || !Number.isFinite(value)) return null;
  const at = points.findIndex(([step, measured]) => step === trial.bestStep && measured === value);
  if (at >= 0) return runsOf(points).flat()[at];
  const wasThinnedOut = column.objective && points.every(([step]) => step !== trial.bestStep);
  const isWithin = trial.bestStep > points[0][0] && trial.bestStep < points.at(-1)[0];
  return wasThinnedOut && isWithin ? [trial.bestStep, value] : null;
}

/**
 * A plot of these curves, which are by trial, the last on top. `look(trial)` gives its `colour`, the options of
 * its line, and whether its `result` is marked.
 */
export function curvesPicture(viewState, curves, look) {
  const { metric } = viewState;
  const trials = [...curves.keys()];
  const runs = new Map(trials.map((trial) => [trial.name, runsOf(curves.get(trial))]));
  const x = stepScale([...runs.values()].flat());
  const y = fitted([...curves.values()].flat().map(([, value]) => value), viewState.fitting(metric));
  const inUnits = ([place, value]) => [x.unit(place), clamped(y.unit(value), -0.1, 1.1)];
  const inView = ([across, up]) => [across, clamped(up)];
  // At the edge, a cross or a diamond would claim a value that the trial never had.
  const onScale = (points) => points.filter(([, up]) => Math.abs(up - clamped(up)) < 1e-9);
  const lines = new Map([...runs].map(([name, own]) => [name, own.map((run) => run.map(inUnits))]));
  const shapes = new Map([...lines].map(([name, own]) => [name, own.flat()]));
  const ends = (holds) => trials.filter(holds).map((trial) => shapes.get(trial.name).at(-1));
  const [stops, diverged] = [ends((trial) => trial.state === "EarlyStopped"), ends((trial) => trial.diverged)];
  const [strokes, results] = [[], []];
  for (const trial of trials) {
    const { colour, result, ...options } = look(trial);
    const place = result && resultPlace(trial, metric, curves.get(trial));
    strokes.push(brokenLine(lines.get(trial.name), colour, options));
    if (place) results.push(resultMarks(onScale([inUnits(place)]), colour));
  }
  return {
    x,
    y,
    xName: "step",
    endings: `${stops.length} stopped early${diverged.length ? `, ${diverged.length} diverged` : ""}`,
    series: [
      ...strokes,
      marks(onScale(stops), "EarlyStopped", { symbol: CROSS, size: 9, opacity: 1 }),
      ...results,
      divergenceMarks(diverged.map(inView)),
    ],
    trials,
    shape: (trial) => shapes.get(trial.name),
  };
}
