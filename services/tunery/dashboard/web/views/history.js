// Each trial's result in order, and the best so far.

import { dotKinds, dots } from "../charts/dots.js";
import { Plot, line } from "../charts/plot.js";
import { fill } from "../dom.js";
import { bestOf, counted, number } from "../format.js";
import { Scale, clamped } from "../model/scales.js";
import { byTier } from "../model/search.js";
import { colour } from "../theme.js";
import { card } from "./card.js";
import { legend } from "./states.js";

/** The trials that beat, in one of the objectives, all ranked ones before them. */
function records(trials, axis) {
  const found = [];
  for (const trial of trials.filter((each) => each.rank)) {
    const record = found.at(-1);
    if (!record || (byTier(trial, record) || trial.rank[axis] - record.rank[axis]) < 0) found.push(trial);
  }
  return found;
}

/** A goal that is far off would squeeze the results. */
function withGoal(scale, goal) {
  const near = Math.abs(scale.unit(goal) - 0.5) < 1;
  return near ? new Scale(Math.min(scale.min, goal), Math.max(scale.max, goal), { log: scale.log }) : scale;
}

function goalLine(unit) {
  const color = colour("quiet");
  const label = { formatter: "goal", position: "insideStartBottom", color, textBorderWidth: 0 };
  return { symbol: "none", silent: true, precision: 6, label, lineStyle: { color }, data: [{ yAxis: unit }] };
}

function picture(viewState, width, height) {
  const { search, metric } = viewState;
  const x = new Scale(1, search.trials.length, { whole: true });
  const y = withGoal(viewState.scaleOf(metric), metric.objective?.goal ?? NaN);
  const unitY = (trial) => y.unit(metric.value(trial));
  const drawn = dots(viewState, (trial) => x.unit(trial.number), unitY, width, height);
  const best = metric.objective ? records(search.trials, search.objectives.indexOf(metric)) : [];
  let description = `${metric.name} of ${counted(viewState.ranked.length, "trial")}, in order`;
  if (best.length) {
    const steps = best.map((trial) => [x.unit(trial.number), clamped(unitY(trial))]);
    const goal = y.unit(metric.objective.goal ?? NaN);
    const markLine = goal >= 0 && goal <= 1 ? goalLine(goal) : undefined;
    drawn.series.push(line([...steps, [1, steps.at(-1)[1]]], "best", { width: 2, step: "end", markLine }));
    description += `. The best is ${number(metric.value(best.at(-1)))}, in trial ${best.at(-1).number}`;
  }
  return { x, y, xName: "trial", description, ...drawn };
}

export function historyView(page) {
  const plot = new Plot(page);
  const { element, title, beside } = card("history", "", plot.element);

  function update(viewState) {
    fill(title, viewState.metric.objective ? `${bestOf(viewState.metric.name)} so far` : `${viewState.metric.name} by trial`);
    fill(beside, !viewState.lack && legend(dotKinds(viewState)));
    plot.show((width, height) => viewState.lack || picture(viewState, width, height));
  }

  return { element, update };
}
