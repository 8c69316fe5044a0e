// Several experiments side by side. Each one's name leads to its own page.

import { Plot, line } from "../charts/plot.js";
import { fill, h } from "../dom.js";
import { bestOf, brief, count, duration, number } from "../format.js";
import { any } from "../model/exact.js";
import { Clock, Scale, clamped, fitted } from "../model/scales.js";
import { link } from "../route.js";
import { source } from "../source.js";
import { card } from "../views/card.js";
import { seriesColour, seriesDash, seriesKey, sideBySide } from "../views/side-by-side.js";
import { badge } from "../views/states.js";

/** The server reads every trial for an answer, so it is left this many times as long in peace. */
const REST = 20;
const clock = (end) => new Clock(0, end || 1);
const counting = (end) => new Scale(1, end, { whole: true });
const AXES = [
  { key: "bestByTrials", end: "trials", by: "trials", name: "trials", scale: counting },
  { key: "bestByCompute", end: "computeSeconds", by: "compute", name: "time summed over trials", scale: clock },
  { key: "bestByTime", end: "seconds", by: "time", name: "time during which trials ran", scale: clock },
];

function valueRows(experiments, kind) {
  const values = experiments.map(({ best }) => new Map(best?.[kind].map(({ name, value }) => [name, value])));
  return [...new Set(values.flatMap((each) => [...each.keys()]))].map((name) => {
    const texts = values.map((each) => each.get(name) ?? "");
    const tag = kind === "metrics" ? "b" : "span";
    return [name, ...texts.map((text) => h(tag, { title: text }, brief(text, any(text))))];
  });
}

function bestTrial({ name, namespace, best }) {
  if (!best) return "–";
  const href = link({ namespace, name }, best.trial);
  return h("div.labels", {}, h("a", { href }, best.trial), best.diverged && badge("Diverged"));
}

function overview(experiments) {
  return sideBySide(experiments.map((each) => h("a", { href: link(each) }, seriesKey(each.name, each.at))), [
    ["State", ...experiments.map((each) => badge(each.state))],
    ["Objective", ...experiments.map((each) => each.objectives)],
    ["Algorithm", ...experiments.map((each) => each.algorithm)],
    ["Trials ended", ...experiments.map((each) => `${count(each.trials)} in ${duration(each.seconds)}`)],
    ["Compute", ...experiments.map((each) => duration(each.computeSeconds))],
    ["Best trial", ...experiments.map(bestTrial)],
    ...valueRows(experiments, "metrics"),
    ...valueRows(experiments, "parameters"),
  ]);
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
    const look = { width: 2, dash: seriesDash(each.at), step: "end", dots: true };
    return line([...steps, [x.unit(each[axis.end]), steps.at(-1)[1]]], seriesColour(each.at), look);
  });
  const description = drawn.map((each) => `${each.name} reaches ${number(each[axis.key].at(-1).value)}`).join(", ");
  return { x, y, xName: axis.name, series, description: `By ${axis.by}: ${description}` };
}

/** The best so far of experiments that have one objective. */
function progressView(at, signal) {
  const plots = AXES.map(() => new Plot({ signal }));
  const figures = AXES.map(({ by }, place) => h("figure", {}, h("figcaption", {}, `By ${by}`), plots[place].element));
  const { element, title, beside } = card(`so-far-${at}`, "", h("div.multiples", {}, figures));

  function update(group) {
    element.hidden = !group;
    if (!group) return;
    fill(title, `${bestOf(group[0].objective.metric)} so far`);
    fill(beside, group.map((each) => seriesKey(each.name, each.at)));
    plots.forEach((plot, place) => plot.show(() => picture(group, AXES[place])));
  }

  return { element, update };
}

function differences([first, ...others]) {
  return others.map(({ name, differences: lines }) => [
    h("h3", {}, `From ${first.name} to ${name}`),
    h("ul", {}, (lines.length ? lines : ["Nothing differs."]).map((text) => h("li", {}, text))),
  ]);
}

export function comparisonPage({ view }, signal) {
  const namespace = view.get("namespace") ?? "";
  const [title, table, changes, views] = [h("h1"), h("section.card.flush"), h("div"), []];
  let [now, due] = [0, 0];

  function draw(experiments) {
    const groups = [...Map.groupBy(experiments, ({ objective }) => `${objective.type} ${objective.metric}`).values()];
    fill(title, `${count(experiments.length)} experiments`);
    fill(table, overview(experiments));
    fill(changes, differences(experiments));
    while (views.length < groups.length) {
      views.push(progressView(views.length, signal));
      table.before(views.at(-1).element);
    }
    views.forEach((each, at) => each.update(groups[at]));
  }

  return {
    element: h("div.page", {},
      h("div.heading", {}, title),
      h("div.cards", {}, table, card("differences", "How the manifests differ", changes).element),
    ),
    async refresh() {
      const asked = performance.now();
      if (asked < due) return now;
      const answer = await source.compare({ namespace }, view.getAll("compare"));
      [now, due] = [answer.now, asked + (performance.now() - asked) * REST];
      draw(answer.experiments.map((each, at) => ({ ...each, namespace, at })));
      return now;
    },
  };
}
