// Population based training: each generation's results, with a line from each trial to its parent.

import { descent } from "../charts/descent.js";
import { Plot } from "../charts/plot.js";
import { counted } from "../format.js";
import { Scale } from "../model/scales.js";
import { onNewScene } from "../model/view-state.js";
import { card } from "./card.js";
import { strokeKey } from "./side-by-side.js";

function picture(viewState, width, height) {
  const { trials, parameters, lineage } = viewState.search;
  const x = new Scale(0, trials.reduce((last, trial) => Math.max(last, trial.generation ?? 0), 0), { whole: true });
  const isChanged = (trial, parent) => parameters.some((column) => column.text(trial) !== column.text(parent));
  const colourOf = (trial, parent) => (isChanged(trial, parent) ? "changed" : "Killed");
  return {
    ...descent(viewState, (trial) => x.unit(trial.generation ?? NaN), colourOf, width, height),
    x,
    xName: "generation",
    yName: viewState.metric.name,
    description: `${counted(x.max + 1, "generation")}, in which ${counted(lineage.parents.size, "trial")} had a parent`,
  };
}

export function generationsView(page) {
  const plot = new Plot(page);
  const { element, beside } = card("generations", "Generations", plot.element);
  beside.append(
    strokeKey("Same parameters", "Killed"),
    strokeKey("Changed parameters", "changed"),
    strokeKey("The best trial's ancestry", "best"),
  );

  function update(viewState) {
    element.hidden = !viewState.search.lineage.inherits;
    if (!element.hidden) plot.show((width, height) => viewState.lack || picture(viewState, width, height));
  }

  return { element, update: onNewScene(update) };
}
