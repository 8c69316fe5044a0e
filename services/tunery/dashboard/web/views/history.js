// Each trial's result in order, the best so far as the server ranks them, and where revisions began.

import { dotKinds, dots } from "../charts/dots.js";
import { Plot, guides, line } from "../charts/plot.js";
import { fill, h } from "../dom.js";
import { bestOf, capitalised, counted, number } from "../format.js";
import { Scale, clamped } from "../model/scales.js";
import { onNewScene } from "../model/view-state.js";
import { card } from "./card.js";
import { legend } from "./states.js";

/** A goal that is far off would squeeze the results. */
function withGoal(scale, goal) {
  const near = Math.abs(scale.unit(goal) - 0.5) < 1;
  return near ? new Scale(Math.min(scale.min, goal), Math.max(scale.max, goal), { log: scale.log }) : scale;
}

/** A line before the first trial of each revision. */
function revisionLines({ trials, experiment }, x) {
  const firsts = new Map();
  for (const trial of experiment.revision > 1 ? trials : []) {
    if (trial.revision > 1 && !firsts.has(trial.revision)) firsts.set(trial.revision, trial.number);
  }
  const lines = [...firsts].map(([revision, first]) => ({ revision, first, x: clamped(x.unit(first - 0.5)) }));
  const isCrowded = lines.some((each, at) => each.x - lines[at - 1]?.x < 0.3);
  return lines.map((each) => ({ ...each, text: `${isCrowded ? "" : "revision "}${each.revision}` }));
}

function revisionNote({ number: revision, changes, inputs, supersedes }) {
  const effect = supersedes ? "Earlier results are superseded." : "Earlier results still compete.";
  const sentences = [...changes, ...inputs.map(capitalised)].map((change) => `${change}. `);
  return h("p.footnote", {}, h("b", {}, `Revision ${revision}. `), sentences, effect);
}

function picture(viewState, width, height) {
  const { search, metric } = viewState;
  const x = new Scale(1, search.trials.length, { whole: true });
  const y = withGoal(viewState.scaleOf(metric), metric.objective?.goal ?? NaN);
  const unitY = (trial) => y.unit(metric.recorded(trial));
  const drawn = dots(viewState, (trial) => x.unit(trial.number), unitY, width, height);
  const best = search.records[search.objectives.indexOf(metric)] ?? [];
  const [goal, revisions] = [y.unit(metric.objective?.goal ?? NaN), revisionLines(search, x)];
  const lines = [...revisions, ...(goal >= 0 && goal <= 1 ? [{ y: goal, text: "goal" }] : [])];
  let description = `${metric.name} of ${counted(viewState.ranked.length, "trial")}, in order`;
  if (best.length) {
    const steps = best.map((trial) => [x.unit(trial.number), clamped(unitY(trial))]);
    drawn.series.push(line([...steps, [1, steps.at(-1)[1]]], "best", { width: 2, step: "end" }));
    description += `. The best is ${number(metric.value(best.at(-1)))}, in trial ${best.at(-1).number}`;
  }
  if (search.experiment.confirmation?.winner && search.best) {
    description += `. Trial ${search.best.number} is the confirmed winner`;
  }
  if (lines.length) drawn.series.unshift(guides(lines));
  for (const { revision, first } of revisions) description += `. Revision ${revision} begins with trial ${first}`;
  return { x, y, xName: "trial", description, ...drawn };
}

export function historyView(page) {
  const [plot, notes] = [new Plot(page), h("div.revisions")];
  const { element, title, beside } = card("history", "", plot.element, notes);

  function update(viewState) {
    fill(title, viewState.metric.objective ? `${bestOf(viewState.metric.name)} so far` : `${viewState.metric.name} by trial`);
    fill(beside, !viewState.lack && legend(dotKinds(viewState)));
    fill(notes, viewState.search.experiment.revisions.map(revisionNote));
    plot.show((width, height) => viewState.lack || picture(viewState, width, height));
  }

  return { element, update: onNewScene(update) };
}
