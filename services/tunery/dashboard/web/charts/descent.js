// Trials as dots, each joined to the trial that it comes from. The best trial's ancestry stands out.

import { clamped } from "../model/scales.js";
import { spread } from "../model/view-state.js";
import { dots } from "./dots.js";
import { brokenLine } from "./plot.js";

const MOST_LINES = 1500;

/** As `dots`. `unitX` is NaN for a trial that is left out, and `colourOf(trial, parent)` names a line's colour. */
export function descent(viewState, unitX, colourOf, width, height) {
  const { metric, search, isChosen } = viewState;
  const y = viewState.scaleOf(metric);
  const unitY = (trial) => y.unit(metric.value(trial));
  const drawn = dots(viewState, unitX, unitY, width, height);
  const place = (trial) => [unitX(trial), clamped(unitY(trial))];
  const isPlaced = (trial) => !Number.isNaN(unitX(trial) + unitY(trial));
  const pairs = spread([...search.lineage.parents].filter((pair) => pair.every(isPlaced)), MOST_LINES);
  const kinds = Map.groupBy(pairs, (pair) => (isChosen(pair[0]) ? colourOf(...pair) : "faint"));
  const lines = [...kinds].map(([colour, own]) =>
    brokenLine(own.map((pair) => pair.map(place)), colour, { width: 1.2, opacity: 0.6 }),
  );
  const winner = search.lineage.ancestry(search.best).filter(isPlaced).map(place);
  if (winner.length > 1) lines.push(brokenLine([winner], "best", { width: 3 }));
  return { ...drawn, y, series: [...lines, ...drawn.series] };
}
