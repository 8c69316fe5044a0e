// When each trial ran. Trials share a lane if they did not overlap, so gaps are time in which a slot was idle.

import { Plot, line } from "../charts/plot.js";
import { fill, setStyle } from "../dom.js";
import { counted, duration, moment } from "../format.js";
import { Clock, clamped } from "../model/scales.js";
import { spread } from "../model/view-state.js";
import { card } from "./card.js";
import { STATES, legend } from "./states.js";

const MOST_TO_POINT_AT = 5000;

/** Each trial's lane, how many lanes there are, and when the last one was free. */
function packed(trials, now) {
  const [lanes, freeAt] = [new Map(), []];
  for (const trial of trials) {
    const free = freeAt.findIndex((time) => time <= trial.start);
    lanes.set(trial, free < 0 ? freeAt.length : free);
    freeAt[lanes.get(trial)] = trial.end ?? now;
  }
  return [lanes, freeAt.length, Math.max(...freeAt)];
}

function picture(viewState, plot, width, height) {
  const { trials: all, now } = viewState.search;
  const trials = all.filter((trial) => trial.start && trial.state !== "Created");
  if (!trials.length) return "No trial has started yet.";
  const origin = trials.sort((one, other) => one.start - other.start)[0].start;
  const [lanes, laneCount, last] = packed(trials, now);
  const [x, pixel] = [new Clock(0, Math.max(last - origin, 1)), 1 / width];
  setStyle(plot.element, { height: `${clamped(60 + laneCount * 22, 130, 320)}px` });

  function shape(trial) {
    if (!lanes.has(trial)) return null;
    const [from, y] = [x.unit(trial.start - origin), 1 - (lanes.get(trial) + 0.5) / laneCount];
    return [[from, y], [Math.max(x.unit((trial.end ?? now) - origin) - 2 * pixel, from + 2 * pixel), y]];
  }

  // Bars that would touch are drawn as one, which keeps their number below that of the pixels.
  const kinds = new Map(["faint", ...STATES].map((kind) => [kind, { data: [], ends: [] }]));
  for (const trial of trials) {
    const { data, ends } = kinds.get(viewState.isChosen(trial) ? trial.state : "faint");
    const [[from, to], lane] = [shape(trial), lanes.get(trial)];
    if (ends[lane]?.[0] > from[0]) ends[lane][0] = to[0];
    else data.push(from, (ends[lane] = to), [NaN, NaN]);
  }
  const thickness = clamped(((height - 62) / laneCount) * 0.7, 1, 16);
  return {
    x,
    xName: `time since ${moment(origin)}`,
    description: `${counted(trials.length, "trial")} in ${duration(x.max)}, at most ${laneCount} at a time`,
    series: [...kinds].map(([kind, { data }]) => line(data, kind, { width: thickness, opacity: 0.85 })),
    trials: spread(trials.filter(viewState.isChosen), MOST_TO_POINT_AT),
    shape,
  };
}

export function timelineView(page) {
  const plot = new Plot(page);
  const { element, beside } = card("timeline", "Timeline", plot.element);

  function update(viewState) {
    const { counts } = viewState.search.experiment;
    fill(beside, legend(STATES.filter((state) => counts[state] && state !== "Created")));
    plot.show((width, height) => picture(viewState, plot, width, height));
  }

  return { element, update, tick: (viewState) => viewState.search.experiment.counts.Running && update(viewState) };
}
