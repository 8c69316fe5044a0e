// Several experiments side by side. Each one's name leads to its own page.

import { Plot, line } from "../charts/plot.js";
import { h } from "../dom.js";
import { bestOf, brief, count, duration, number } from "../format.js";
import { Clock, Scale, clamped, fitted } from "../model/scales.js";
import { link } from "../route.js";
import { source } from "../source.js";
import { card } from "../views/card.js";
import { badge } from "../views/states.js";

const COLOURS = ["accent", "EarlyStopped", "best", "Front", "Running", "Killed"];
const DASHES = ["solid", "dashed", "dotted"];
const AXES = [
  { key: "bestByTrials", end: "trials", name: "trials", scale: (end) => new Scale(1, end, { whole: true }) },
  { key: "bestByTime", end: "seconds", name: "time during which trials ran", scale: (end) => new Clock(0, end || 1) },
];

function key({ name, colour, dash }) {
  return h("span.key", {}, h("i.stroke", { style: { "border-top": `2px ${dash} var(--${colour})` } }), name);
}

function valueRows(experiments, kind) {
  const values = experiments.map(({ best }) => new Map(best?.[kind].map(({ name, value }) => [name, value])));
  return [...new Set(values.flatMap((each) => [...each.keys()]))].map((name) => {
    const texts = values.map((each) => each.get(name) ?? "");
    return [name, ...texts.map((text) => h(kind === "metrics" ? "b" : "span", { title: text }, brief(text, Number(text))))];
  });
}

function bestTrial({ name, best }) {
  return best ? [h("a", { href: link({ name }, best.trial) }, best.trial), best.diverged && badge("Diverged")] : "–";
}

function overview(experiments) {
  const rows = [
    ["State", ...experiments.map((each) => badge(each.state))],
    ["Objective", ...experiments.map((each) => each.objectives)],
    ["Algorithm", ...experiments.map((each) => each.algorithm)],
    ["Trials ended", ...experiments.map((each) => `${count(each.trials)} in ${duration(each.seconds)}`)],
    ["Best trial", ...experiments.map(bestTrial)],
    ...valueRows(experiments, "metrics"),
    ...valueRows(experiments, "parameters"),
  ];
  const heads = experiments.map((each) => h("th", { scope: "col" }, h("a", { href: link(each) }, key(each))));
  return h("section.card.flush.compared", {}, h("div.scroller", {}, h("table", {},
    h("thead", {}, h("tr", {}, h("td"), heads)),
    h("tbody", {}, rows.map(([label, ...cells]) =>
      h("tr", {}, h("th", { scope: "row" }, label), cells.map((cell) => h("td", {}, cell))))),
  )));
}

function picture(experiments, axis) {
  const drawn = experiments.filter((each) => each[axis.key].length);
  if (!drawn.length) return "No trial has a result that can win.";
  const values = drawn.flatMap((each) => each[axis.key].map(({ value }) => value));
  const x = axis.scale(Math.max(...drawn.map((each) => each[axis.end])));
  const linear = fitted(values);
  const y = fitted(values, { log: linear.max > 50 * linear.min });
  const series = drawn.map((each) => {
    const steps = each[axis.key].map(({ at, value }) => [x.unit(at), clamped(y.unit(value))]);
    const made = line([...steps, [x.unit(each[axis.end]), steps.at(-1)[1]]], each.colour, { width: 2, step: "end", dots: true });
    return { ...made, lineStyle: { ...made.lineStyle, type: each.dash } };
  });
  const description = drawn.map((each) => `${each.name} reaches ${number(each[axis.key].at(-1).value)}`).join(", ");
  return { x, y, xName: axis.name, series, description: `By ${axis.name}: ${description}` };
}

function curves(experiments, signal) {
  const groups = new Map();
  for (const each of experiments) {
    const objective = `${each.objective.type} ${each.objective.metric}`;
    groups.set(objective, [...(groups.get(objective) ?? []), each]);
  }
  return [...groups.values()].flatMap((group, at) => AXES.map((axis) => {
    const plot = new Plot({ signal });
    const title = `${bestOf(group[0].objective.metric)} so far, by ${axis.name.split(" ")[0]}`;
    const { element, beside } = card(`so-far-${axis.end}-${at}`, title, plot.element);
    beside.append(...group.map(key));
    plot.show(() => picture(group, axis));
    return element;
  }));
}

function differences([first, ...others]) {
  return card("differences", "How the manifests differ", others.map(({ name, differences: lines }) => [
    h("h3", {}, `From ${first.name} to ${name}`),
    h("ul", {}, (lines.length ? lines : ["Nothing differs."]).map((text) => h("li", {}, text))),
  ])).element;
}

export function comparisonPage(_, signal) {
  const experiments = source.comparison.experiments.map((each, at) => ({
    ...each,
    colour: COLOURS[at % COLOURS.length],
    dash: DASHES[Math.floor(at / COLOURS.length) % DASHES.length],
  }));
  return {
    element: h("div.page", {},
      h("div.heading", {}, h("h1", {}, `${count(experiments.length)} experiments`)),
      h("div.cards", {}, overview(experiments), curves(experiments, signal), differences(experiments)),
    ),
    refresh: async () => source.now,
  };
}
