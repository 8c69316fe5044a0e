// The metric against each parameter.

import { dots, transposed } from "../charts/dots.js";
import { LETTER_PIXELS, Plot } from "../charts/plot.js";
import { fill, h } from "../dom.js";
import { onNewScene } from "../model/view-state.js";
import { card } from "./card.js";

const GOLDEN = 0.6180339887;
const AXIS_PIXELS = 70;

function picture(viewState, column, width, height) {
  const [x, y] = [column.scale, viewState.scaleOf(viewState.metric)];
  // Trials of one category are spread across its band, each always to the same place.
  const jitter = (trial) => (x.names ? (((trial.number * GOLDEN) % 1) - 0.5) * 0.5 : 0);
  const unitX = (trial) => x.unit(column.value(trial) + jitter(trial));
  const unitY = (trial) => y.unit(viewState.metric.value(trial));
  const description = `${viewState.metric.name} against ${column.name}${x.log ? ", on a log axis" : ""}`;
  const fits = (name) => name.length * LETTER_PIXELS <= (width - AXIS_PIXELS) / x.names.length;
  if (x.names?.every(fits) ?? true) return { x, y, description, ...dots(viewState, unitX, unitY, width, height) };
  // Names that have no room side by side go one below the other.
  const drawn = transposed(dots(viewState, unitX, unitY, height, width));
  return { x: y, y: x, xName: viewState.metric.name, description, ...drawn };
}

export function slicesView(page) {
  const [grid, note, plots] = [h("div.multiples"), h("p.lack"), new Map()];
  const { element, title } = card("slices", "", grid, note);

  function add(column) {
    const [plot, hints] = [new Plot(page), [column.scale.log && "log", column.condition && `only ${column.condition}`]];
    const caption = h("figcaption", {}, column.name, h("small", {}, ` ${hints.filter(Boolean).join(", ")}`));
    plots.set(column.key, plot);
    grid.append(h("figure", {}, caption, plot.element));
  }

  function update(viewState) {
    const columns = viewState.search.parameters.filter((column) => column.varies);
    const lack = viewState.lack || (columns.length ? "" : "No parameter varies.");
    fill(title, `${viewState.metric.name} against each parameter`);
    fill(note, lack);
    grid.hidden = Boolean(lack);
    for (const column of lack ? [] : columns) {
      if (!plots.has(column.key)) add(column);
      plots.get(column.key).show((width, height) => picture(viewState, column, width, height));
    }
  }

  return { element, update: onNewScene(update) };
}
