// A trial with those that it comes from. Under PBT they are one training, with one curve and changing
// parameters. Under Hyperband they are one point, trained anew at each rung.

import { curvesPicture } from "../charts/curves.js";
import { Plot, line } from "../charts/plot.js";
import { fill, h } from "../dom.js";
import { counted, number } from "../format.js";
import { CurveCache, MOST_KEPT } from "../model/curve-cache.js";
import { Scale, fitted } from "../model/scales.js";
import { joined } from "../model/steps.js";
import { card } from "./card.js";
import { seriesColour, seriesKey, sideBySide } from "./side-by-side.js";

function wholeCurve(viewState, ancestry, curves) {
  const { name } = viewState.metric;
  const whole = joined([...curves.values()]);
  const parts = new Map([...curves.keys()].map((trial, at) => [trial, whole[at]]));
  const points = whole.flat();
  const x = new Scale(points[0][0], points.at(-1)[0], { whole: points.every(([step]) => Number.isInteger(step)) });
  const y = fitted(points.map(([, value]) => value), { log: viewState.fitting(viewState.metric).log });
  const inUnits = (own) => own?.map(([step, value]) => [x.unit(step), y.unit(value)]);
  const span = `${curves.size < ancestry.length ? `${curves.size} of ` : ""}${counted(ancestry.length, "generation")}`;
  return {
    x,
    y,
    xName: `step, over ${span}`,
    description: `${name} over ${span}, from ${number(points[0][1])} to ${number(points.at(-1)[1])}`,
    series: [
      line(inUnits(points), "best", { width: 2 }),
      line(inUnits(whole.map((own) => own.at(-1))), "best", { width: 0, dots: true }),
    ],
    trials: [...parts.keys()],
    shape: (trial) => inUnits(parts.get(trial)),
  };
}

function rungCurves(viewState, ancestry, curves) {
  const look = (trial) => ({ colour: seriesColour(ancestry.indexOf(trial)), width: 2, result: true });
  // The shorter ones lie on top, since they often repeat the start of the longer.
  const drawn = curvesPicture(viewState, new Map([...curves].reverse()), look);
  return { ...drawn, description: `${viewState.metric.name} at ${counted(curves.size, "rung")}, by step` };
}

function schedule(column, ancestry) {
  const generation = (trial) => trial.generation ?? ancestry.indexOf(trial);
  const x = new Scale(generation(ancestry[0]), generation(ancestry.at(-1)), { whole: true });
  const y = column.scale.names
    ? column.scale
    : fitted(ancestry.map(column.value).filter(Number.isFinite), column.scale);
  const places = new Map(ancestry.map((trial) => [trial, [x.unit(generation(trial)), y.unit(column.value(trial))]]));
  const values = ancestry.map(column.brief).filter((text, at, all) => text !== all[at - 1]);
  return {
    x,
    y,
    xName: "generation",
    description: `${column.name} by generation: ${values.join(", ")}`,
    series: [line([...places.values()], "accent", { width: 2, step: "end", dots: ancestry.length < 40 })],
    trials: ancestry,
    shape: (trial) => (places.has(trial) ? [places.get(trial)] : null),
  };
}

function rungTable(page, { search, metric }, ancestry) {
  const { resource } = search.lineage;
  return sideBySide([resource.name, metric.name], ancestry.map((trial, at) => [
    h("a", { href: page.link(trial.name) }, seriesKey(trial.name, at)),
    resource.brief(trial),
    h("b", {}, metric.brief(trial)),
  ]), "Trial");
}

/** Its plots are made with `host`, which has a `signal` and perhaps a `pointer`. */
export function ancestryFigures(page, host) {
  const [curve, caption, schedules, table] = [new Plot(host), h("figcaption"), h("div.multiples"), h("div")];
  const element = h("div.halves", {}, h("figure", {}, caption, curve.element), h("div", {}, table, schedules));
  const cache = new CurveCache(page.place, () => curve.show(describe));
  const plots = new Map();
  let [viewState, ancestry] = [null, []];

  function describe() {
    const { metric, search } = viewState;
    const { curves, failure, loading } = cache.of(ancestry.slice(-MOST_KEPT / 2), metric.name, search.now);
    if (failure || loading) return failure || "Loading…";
    if (!curves.size) return `There is no curve of ${metric.name}.`;
    return (search.lineage.inherits ? wholeCurve : rungCurves)(viewState, ancestry, curves);
  }

  function update(next, trial) {
    const { lineage, parameters } = (viewState = next).search;
    ancestry = lineage.ancestry(trial);
    const extent = lineage.inherits ? " from the first generation on" : " at each rung";
    fill(caption, viewState.metric.name, h("small", {}, extent));
    fill(table, lineage.resource && rungTable(page, viewState, ancestry));
    curve.show(describe);
    for (const column of parameters.filter((each) => lineage.inherits && each.varies)) {
      if (!plots.has(column.key)) {
        plots.set(column.key, new Plot(host));
        schedules.append(h("figure", {}, h("figcaption", {}, column.name), plots.get(column.key).element));
      }
      plots.get(column.key).show(() => schedule(column, ancestry));
    }
  }

  return { element, update, cache };
}

export function ancestryView(page) {
  const figures = ancestryFigures(page, page);
  const { element, title } = card("ancestry", "", figures.element);

  function update(viewState) {
    const { best, lineage } = viewState.search;
    element.hidden = !lineage.parents.has(best);
    if (element.hidden) return;
    fill(title, lineage.inherits ? "The best trial's ancestry" : "The best trial's rungs");
    figures.update(viewState, best);
  }

  return { element, update, tick: (viewState) => figures.cache.isWaiting(viewState.search) && update(viewState) };
}
