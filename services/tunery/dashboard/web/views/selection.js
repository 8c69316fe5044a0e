// The trials that are ticked in the table: their curves overlaid, their results, and the parameters that differ.

import { curvesPicture } from "../charts/curves.js";
import { Plot } from "../charts/plot.js";
import { fill, h } from "../dom.js";
import { counted, elapsed } from "../format.js";
import { CurveCache } from "../model/curve-cache.js";
import { source } from "../source.js";
import { card } from "./card.js";
import { seriesColour, seriesKey, sideBySide } from "./side-by-side.js";
import { badge, tags } from "./states.js";

function table(page, search, trials) {
  const isGiven = (column) => trials.some((trial) => column.text(trial) != null);
  const differs = (column) => trials.some((trial) => column.text(trial) !== column.text(trials[0]));
  const row = (tag) => (column) =>
    [column.name, ...trials.map((trial) => h(tag, { title: column.text(trial) }, column.brief(trial) || "–"))];
  const alike = search.parameters.filter((column) => isGiven(column) && !differs(column));
  // A phone has room only for the part that differs.
  const prefix = `${search.experiment.name}-`;
  const name = (trial) =>
    trial.name.startsWith(prefix) ? h("span", {}, h("span.prefix", {}, prefix), trial.name.slice(prefix.length)) : trial.name;
  const heads = trials.map((trial, at) => h("a", { href: page.link(trial.name) }, seriesKey(name(trial), at)));
  return [
    sideBySide(heads, [
      ["State", ...trials.map((trial) => h("div.labels", {}, badge(trial.state), tags(search, trial)))],
      ...search.metrics.filter(isGiven).map(row("b")),
      ["best_step", ...trials.map((trial) => trial.bestStep?.toString() ?? "–")],
      ["Time", ...trials.map((trial) => elapsed(trial, search.now))],
      ...search.parameters.filter(differs).map(row("span")),
    ]),
    alike.length > 0 && h("div.labels.alike", {},
      h("span.quiet", {}, trials.length > 1 ? "The same in all:" : "Tick another trial to see what differs."),
      alike.map((column) => h("span.setting", {}, `${column.name} `, h("b", {}, column.brief(trials[0])))),
    ),
  ];
}

export function selectionView(page) {
  const [plot, facts] = [new Plot(page), h("div")];
  const { element, title, beside } = card("selection", "", h("div.selected", {}, plot.element, facts));
  const cache = new CurveCache(page.place, () => plot.show(describe));
  let [viewState, trials] = [null, []];
  beside.append(h("button.chip", { onclick: clear }, "Clear selection"));

  function clear() {
    page.choices.selected.clear();
    page.changed();
  }

  function describe() {
    const { metric, search } = viewState;
    const { curves, failure, loading } = cache.of(trials, metric.name, search.now);
    if (failure || (loading && !curves.size)) return failure || "Loading…";
    if (!curves.size) {
      const areHeld = trials.every((trial) => source.hasDetails(trial.name));
      return areHeld ? `None of them has a curve of ${metric.name}.` : "The report does not hold their curves.";
    }
    const look = (trial) => ({ colour: seriesColour(trials.indexOf(trial)), width: 2, result: true });
    const description = `${metric.name} of ${counted(curves.size, "selected trial")}, by step`;
    return { ...curvesPicture(viewState, curves, look), yName: metric.name, description };
  }

  function update(next) {
    const { search } = (viewState = next);
    trials = [...page.choices.selected].flatMap((name) => search.byName.get(name) ?? []);
    element.hidden = !trials.length;
    if (element.hidden) return;
    fill(title, `${counted(trials.length, "trial")} side by side`);
    fill(facts, table(page, search, trials));
    plot.show(describe);
  }

  return { element, update, tick: (next) => cache.isWaiting(next.search) && update(next) };
}
