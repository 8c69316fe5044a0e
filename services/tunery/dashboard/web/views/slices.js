// The metric against each parameter.

import { dots } from "../charts/dots.js";
import { Plot } from "../charts/plot.js";
import { fill, h } from "../dom.js";
import { card } from "./card.js";

const GOLDEN = 0.6180339887;

function picture(viewState, column, width, height) {
  const [x, y] = [column.scale, viewState.scaleOf(viewState.metric)];
  // Trials of one category are spread across its band, each always to the same place.
  const jitter = (trial) => (x.names ? (((trial.number * GOLDEN) % 1) - 0.5) * 0.5 : 0);
  const unitX = (trial) => x.unit(column.value(trial) + jitter(trial));
  const drawn = dots(viewState, unitX, (trial) => y.unit(viewState.metric.value(trial)), width, height);
  const description = `${viewState.metric.name} against ${column.name}${x.log ? ", on a log axis" : ""}`;
  return { x, y, description, ...drawn };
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

  return { element, update };
}
