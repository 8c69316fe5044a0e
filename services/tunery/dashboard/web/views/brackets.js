// Hyperband: a plot for each bracket, with its trials on their rungs and a line for each promotion.

import { descent } from "../charts/descent.js";
import { Plot } from "../charts/plot.js";
import { fill, h } from "../dom.js";
import { count, counted, number } from "../format.js";
import { Categories } from "../model/scales.js";
import { onNewScene } from "../model/view-state.js";
import { card } from "./card.js";
import { strokeKey } from "./side-by-side.js";

const ascending = (numbers) => [...new Set(numbers)].sort((one, other) => one - other);

export function bracketsView(page) {
  const [grid, note, figures] = [h("div.multiples"), h("p.lack"), []];
  const { element, beside } = card("brackets", "Brackets and rungs", grid, note);
  beside.append(strokeKey("Promotion", "Killed"), strokeKey("The best trial's promotions", "best"));

  function figureAt(at) {
    if (!figures[at]) {
      const [caption, plot] = [h("figcaption"), new Plot(page)];
      figures[at] = { caption, plot, element: h("figure", {}, caption, plot.element) };
      grid.append(figures[at].element);
    }
    return figures[at];
  }

  function update(viewState) {
    const { resource, brackets, parents } = viewState.search.lineage;
    element.hidden = !resource;
    if (!resource) return;
    const rungs = ascending([...brackets.keys()].map(resource.number));
    const members = Map.groupBy(brackets.keys(), (trial) => brackets.get(trial));
    const x = new Categories(rungs.map((rung) => number(rung)));
    fill(note, viewState.lack);
    grid.hidden = Boolean(viewState.lack);
    figures.forEach((figure, at) => (figure.element.hidden = at >= members.size));
    ascending(members.keys()).forEach((start, at) => {
      const [{ caption, plot }, trials] = [figureAt(at), members.get(start)];
      const sizes = [...Map.groupBy(trials, resource.number).values()].map((own) => count(own.length)).join(" → ");
      const name = `Bracket from ${resource.name} ${number(start)}`;
      const promoted = counted(trials.filter((trial) => parents.has(trial)).length, "promotion");
      const unitX = (trial) => (brackets.get(trial) === start ? x.unit(rungs.indexOf(resource.number(trial))) : NaN);
      fill(caption, name, h("small", {}, ` ${sizes} ${trials.length === 1 ? "trial" : "trials"}`));
      plot.show((width, height) => ({
        ...descent(viewState, unitX, () => "Killed", width, height),
        x,
        xName: resource.name,
        description: `${name}, with ${promoted}`,
      }));
    });
  }

  return { element, update: onNewScene(update) };
}
