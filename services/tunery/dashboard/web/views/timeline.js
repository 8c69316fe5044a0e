// When each trial ran, with a lane for each slot. A gap is time in which a slot was idle.

import { Plot, line } from "../charts/plot.js";
import { fill, setStyle } from "../dom.js";
import { counted, duration, moment } from "../format.js";
import { Clock, clamped } from "../model/scales.js";
import { spansOf } from "../model/slots.js";
import { onNewScene, spread } from "../model/view-state.js";
import { card } from "./card.js";
import { STATES, legend } from "./states.js";

const MOST_TO_POINT_AT = 5000;

function picture(viewState, plot, width, height) {
  const { trials: all, now, experiment } = viewState.search;
  const started = all.filter((trial) => trial.start && trial.state !== "Created");
  if (!started.length) return "No trial has started yet.";
  const { spans, slotCount } = spansOf(started, experiment.parallel, now);
  const trials = started.sort((one, other) => spans.get(one).from - spans.get(other).from);
  const origin = spans.get(trials[0]).from;
  const last = trials.reduce((latest, trial) => Math.max(latest, spans.get(trial).to), origin);
  const [x, pixel] = [new Clock(0, last - origin), 1 / width];
  setStyle(plot.element, { height: `${clamped(60 + slotCount * 22, 130, 320)}px` });

  function shape(trial) {
    if (!spans.has(trial)) return null;
    const { slot, from, to } = spans.get(trial);
    const [left, y] = [x.unit(from - origin), 1 - (slot + 0.5) / slotCount];
    return [[left, y], [Math.max(x.unit(to - origin) - 2 * pixel, left + 2 * pixel), y]];
  }

  // Bars that would touch are drawn as one, which keeps their number below that of the pixels.
  const kinds = new Map(["faint", ...STATES].map((kind) => [kind, { data: [], ends: [] }]));
  for (const trial of trials) {
    const { data, ends } = kinds.get(viewState.isChosen(trial) ? trial.state : "faint");
    const [[from, to], { slot }] = [shape(trial), spans.get(trial)];
    if (ends[slot]?.[0] > from[0]) ends[slot][0] = to[0];
    else data.push(from, (ends[slot] = to), [NaN, NaN]);
  }
  const thickness = clamped(((height - 62) / slotCount) * 0.7, 1, 16);
  return {
    x,
    xName: `time since ${moment(origin)}`,
    description: `${counted(trials.length, "trial")} in ${duration(x.max)}, in ${counted(slotCount, "slot")}`,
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

  const tick = (viewState) => viewState.search.experiment.counts.Running && update(viewState);
  return { element, update: onNewScene(update), tick };
}
