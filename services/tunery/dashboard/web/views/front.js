// Two objectives against each other, with the trials that no other one beats in all of them.

import { dots } from "../charts/dots.js";
import { Plot, line, marks } from "../charts/plot.js";
import { h, offer } from "../dom.js";
import { counted } from "../format.js";
import { onNewScene, spread } from "../model/view-state.js";
import { card } from "./card.js";
import { legend } from "./states.js";

const MOST_RINGS = 1000;

function picture(viewState, [across, up], width, height) {
  const { front, byName, objectives } = viewState.search;
  const [x, y] = [viewState.scaleOf(across), viewState.scaleOf(up)];
  const drawn = dots(viewState, (trial) => x.unit(across.value(trial)), (trial) => y.unit(up.value(trial)), width, height);
  const points = [...front].flatMap((name) => drawn.shape(byName.get(name)) ?? []);
  if (!points.length) return "No feasible trial has a number for every objective yet.";
  points.sort((one, other) => across.sign * (one[0] - other[0]));
  if (objectives.length === 2) drawn.series.unshift(line(points, "Front", { step: "end", opacity: 0.6 }));
  drawn.series.push(marks(spread(points, MOST_RINGS), "Front", { size: points.length > 100 ? 7 : 13, hollow: true }));
  const [xName, yName] = [across, up].map(({ name, objective }) => `${name} (${objective.type})`);
  const description = `${up.name} against ${across.name}, with ${counted(front.size, "trial")} on the front`;
  return { x, y, xName, yName, description, ...drawn };
}

export function frontView(page) {
  const plot = new Plot(page);
  const { element, beside } = card("front", "Pareto front", plot.element);
  let names = [];
  const selects = ["Across", "Up"].map((label, at) =>
    h("select", { "aria-label": label, onchange: ({ target }) => choose(at, target.value) }),
  );
  beside.append(...legend(["Front"]), h("label", {}, "Across", selects[0]), h("label", {}, "Up", selects[1]));

  function choose(at, name) {
    if (names[1 - at] === name) names[1 - at] = names[at];
    page.choices.axes = names.with(at, name);
    page.changed();
  }

  function update(viewState) {
    const { objectives } = viewState.search;
    element.hidden = objectives.length < 2;
    if (element.hidden) return;
    const areObjectives = page.choices.axes.every((name) => objectives.some((column) => column.name === name));
    names = areObjectives ? [...page.choices.axes] : [objectives[1].name, objectives[0].name];
    selects.forEach((select, at) => offer(select, objectives.map((column) => column.name), names[at]));
    const columns = names.map((name) => objectives.find((column) => column.name === name));
    plot.show((width, height) => picture(viewState, columns, width, height));
  }

  return { element, update: onNewScene(update) };
}
