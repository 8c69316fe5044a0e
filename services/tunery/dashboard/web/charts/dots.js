// Trials as dots.

import { clamped } from "../model/scales.js";
import { marks } from "./plot.js";

const CROWD = 600;
const CELL_PIXELS = 4;

/** A trial of these kinds may lie beyond the best one, so its dot is hollow. */
const HOLLOW = ["Discarded", "Infeasible", "Diverged", "Partial"];

function ownKind(trial) {
  if (!trial.counts) return "Discarded";
  if (trial.infeasible) return "Infeasible";
  return trial.diverged ? "Diverged" : trial.partial ? "Partial" : trial.state;
}

const kindOf = (viewState, trial) => (viewState.isChosen(trial) ? ownKind(trial) : "faint");

/**
 * The `series`, `trials` and `shape` of a plot in which `unitX` and `unitY` place each trial. In a crowd, a dot
 * that another of its kind would hide is left out. One beyond the scale becomes a triangle at the edge.
 */
export function dots(viewState, unitX, unitY, width, height) {
  const { trials: all, best } = viewState.search;
  const crowded = all.length > CROWD;
  const [columns, rows] = [Math.ceil(width / CELL_PIXELS), Math.ceil(height / CELL_PIXELS)];
  const kinds = new Map(["faint", ...HOLLOW, "EarlyStopped", "Succeeded"].map((kind) => [
    kind,
    { within: [], above: [], below: [], taken: crowded && new Uint8Array((columns + 1) * (rows + 1)) },
  ]));
  const drawn = [];
  for (const trial of all) {
    const [x, y] = [clamped(unitX(trial)), unitY(trial)];
    if (Number.isNaN(x + y)) continue;
    const kind = kinds.get(kindOf(viewState, trial));
    if (crowded) {
      const cell = Math.round(clamped(y) * rows) * (columns + 1) + Math.round(x * columns);
      if (kind.taken[cell] && trial !== best) continue;
      kind.taken[cell] = 1;
    }
    kind[y > 1 + 1e-9 ? "above" : y < -1e-9 ? "below" : "within"].push([x, clamped(y)]);
    if (viewState.isChosen(trial)) drawn.push([x, trial]);
  }

  function shape(trial) {
    const point = [clamped(unitX(trial)), clamped(unitY(trial))];
    return point.some(Number.isNaN) ? null : [point];
  }

  const series = [...kinds].flatMap(([kind, { within, above, below }]) => {
    const look = crowded
      ? { size: 3, opacity: 0.7, large: true, largeThreshold: 50 }
      : { hollow: HOLLOW.includes(kind) };
    const edge = { size: crowded ? 5 : 8, symbol: "triangle", hollow: look.hollow };
    return [marks(within, kind, look), marks(above, kind, edge), marks(below, kind, { ...edge, symbolRotate: 180 })];
  });
  if (best && shape(best)) series.push(marks(shape(best), "best", { size: 14, opacity: 1, symbol: "diamond" }));
  return {
    series: series.filter((each) => each.data.length),
    trials: drawn.sort((one, other) => one[0] - other[0]).map(([, trial]) => trial),
    shape,
  };
}

/** The same dots, with across and up exchanged. */
export function transposed({ series, trials, shape }) {
  const swapped = (points) => points?.map(([x, y]) => [y, x]);
  const turned = (each) => ({ ...each, data: swapped(each.data), symbolRotate: (each.symbolRotate ?? 0) - 90 });
  return { series: series.map(turned), trials, shape: (trial) => swapped(shape(trial)) };
}

/** The legend's entries for the kinds of dot that there are. */
export function dotKinds({ search }) {
  const kinds = new Set(search.trials.filter((trial) => trial.hasResult).map(ownKind));
  return [...["Succeeded", "EarlyStopped", ...HOLLOW].filter((kind) => kinds.has(kind)), search.best && "best"];
}
