// Where a curve's points go along its axis of steps. A program's steps may repeat, and may start again.

import { Scale } from "./scales.js";

/**
 * Takes `[step, value]` in the order of measurement, and gives the runs in which the step never falls, such as one
 * for each fold. Points that share a step are spread evenly over the way from the step before to theirs.
 */
export function runsOf(points) {
  const runs = [];
  for (let from = 0, to = 0; from < points.length; from = to) {
    const [step, before] = [points[from][0], points[from - 1]?.[0] ?? Infinity];
    while (points[to]?.[0] === step) to += 1;
    if (step < before) runs.push([]);
    const after = points[to]?.[0] > step ? points[to][0] - step : 1;
    const width = step < before ? after : step - before;
    for (let at = from; at < to; at += 1) runs.at(-1).push([step - (width * (to - 1 - at)) / (to - from), points[at][1]]);
  }
  return runs;
}

/** Curves of one training, each after the one before. Steps that start again are counted on. */
export function joined(curves) {
  let end = -Infinity;
  return curves.map((points) => {
    const own = runsOf(points).flat();
    const stride = own[1]?.[0] > own[0][0] ? own[1][0] - own[0][0] : Math.max(own[0][0], 1);
    let shift = 0;
    return own.map(([place, value]) => {
      if (place + shift <= end) shift = end + stride - place;
      return [(end = place + shift), value];
    });
  });
}

/** A scale that holds every point of these runs. */
export function stepScale(runs) {
  const places = runs.flat().map(([place]) => place);
  const [low, high] = [Math.min(...places), Math.max(...places)];
  return new Scale(low, high, { whole: high - low >= 1 });
}
