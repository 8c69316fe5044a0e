// One trial, in a dialog over its experiment.

import { Plot, brokenLine } from "../charts/plot.js";
import { fill, h, icon, notice } from "../dom.js";
import { elapsed, moment, number } from "../format.js";
import { fitted } from "../model/scales.js";
import { runsOf, stepScale } from "../model/steps.js";
import { poll } from "../polling.js";
import { link } from "../route.js";
import { source } from "../source.js";
import { networkFigure } from "../views/network.js";
import { badge, tags } from "../views/states.js";

const WHY = {
  Failed: "Why it failed",
  MetricsUnavailable: "Why it has no result",
  Killed: "Why it was stopped",
  EarlyStopped: "Why it was stopped early",
};

const section = (title, ...children) => h("section", {}, h("h3", {}, title), children);

const facts = (pairs) =>
  h("dl.facts", {}, pairs.map(([name, value]) => value && [h("dt", {}, name), h("dd", {}, value)]));

function overview(search, trial, detail) {
  const cells = (columns) => columns.map((column) => [column.name, column.text(trial)]);
  const parameters = detail?.parameters ?? cells(search.parameters);
  const inactive = search.parameters.filter((column) => column.condition && column.text(trial) == null);
  const [metrics, statusNote] = [detail?.metrics ?? cells(search.metrics), detail?.statusNote ?? trial.note];
  const blank = ([name, value]) => [name, value === "" ? h("span.quiet", {}, "empty") : value];
  return [
    statusNote && h("section.why", { "data-state": trial.state },
      h("h3", {}, WHY[trial.state] ?? "Note"),
      h("pre", {}, statusNote),
    ),
    detail?.network.length > 0 && section("Network", detail.network.map(networkFigure)),
    parameters.length > 0 && section("Parameters", facts([
      ...parameters.map(blank),
      ...inactive.map((column) => [column.name, h("span.quiet", {}, `inactive: only ${column.condition}`)]),
    ])),
    metrics.some(([, value]) => value) && section("Metrics", facts([...metrics, ["best_step", trial.bestStep?.toString()]])),
    section("Run", facts([
      ["started", moment(trial.start)],
      ["time", elapsed(trial, search.now)],
      ["attempt", detail?.attempt > 1 && String(detail.attempt)],
      ["exit status", detail?.exitCode?.toString()],
      ["files", detail?.files],
    ])),
  ];
}

function drawCurve(plot, points, metric) {
  const runs = runsOf(points);
  const [x, y] = [stepScale(runs), fitted(points.map(([, value]) => value))];
  const lines = runs.map((run) => run.map(([place, value]) => [x.unit(place), y.unit(value)]));
  const description = `${metric}, from ${number(points[0][1])} to ${number(points.at(-1)[1])}`;
  const series = () => [brokenLine(lines, "Succeeded", { width: 2, dots: points.length < 40 })];
  plot.show(() => ({ x, y, xName: "step", description, series: series() }));
}

/** The parts that need the trial's detail. They stay in place, so that the log keeps its scroll position. */
function detailsView(signal) {
  const [plots, grid, curvesNote, logNote] = [new Map(), h("div.multiples"), h("p.quiet"), h("p.quiet")];
  const log = h("pre.log", { tabindex: 0, role: "region", "aria-label": "Log" });

  function update({ curves, curvesError, log: text, logError, logIsCut }) {
    for (const [metric, points] of curves) {
      if (!plots.has(metric)) {
        plots.set(metric, new Plot({ signal }));
        grid.append(h("figure", {}, h("figcaption", {}, metric), plots.get(metric).element));
      }
      drawCurve(plots.get(metric), points, metric);
    }
    fill(curvesNote, curvesError || (!curves.length && "It has reported no numbers."));
    fill(logNote, logError || (!text && "It has printed nothing.") || (logIsCut && "Only its end is shown."));
    const following = log.scrollHeight - log.scrollTop - log.clientHeight < 8;
    log.hidden = !text;
    fill(log, text);
    if (following) log.scrollTop = log.scrollHeight;
  }

  return { element: h("div", {}, section("Curves", grid, curvesNote), section("Log", logNote, log)), update };
}

export function trialDialog(page, search, neighbour) {
  const [title, labels, body] = [h("h2", { id: "trial-name" }), h("div.labels"), h("div.trial-body")];
  const button = (label, path, onclick) =>
    h("button.round", { "aria-label": label, title: label, onclick }, icon(path));
  const element = h("dialog.trial", { "aria-labelledby": "trial-name", onclose, onclick, onkeydown },
    h("header", {},
      h("div", {}, title, labels),
      button("Previous trial (←)", "m14 6-6 6 6 6", () => step(-1)),
      button("Next trial (→)", "m10 6 6 6-6 6", () => step(1)),
      button("Close (Esc)", "M6 6l12 12M18 6 6 18", () => element.close()),
    ),
    body,
  );
  let [shown, leaving, draw] = ["", null, null];

  function step(by) {
    const other = neighbour(shown, by);
    if (other) location.replace(link(page.place, other.name));
  }

  function onkeydown(event) {
    const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (by && !event.altKey && !event.metaKey && !event.target.matches("pre")) step(by);
  }

  function onclick(event) {
    if (event.target === element) element.close();
  }

  function onclose() {
    if (shown && !element.open) location.hash = link(page.place);
  }

  function load(name, signal) {
    const [top, problem, details] = [h("div"), h("p.quiet", { role: "status" }), detailsView(signal)];
    let detail = null;
    draw = () => {
      const trial = search.byName.get(name);
      fill(labels, trial && [badge(trial.state), tags(search, trial), h("span.quiet", {}, `trial ${trial.number}`)]);
      fill(top, trial ? overview(search, trial, detail) : notice("This experiment has no such trial"));
    };
    fill(title, name);
    body.replaceChildren(top, problem);
    if (!search.byName.has(name)) return;
    if (!source.hasDetails(name)) return fill(problem, "The report does not hold this trial's curves and log.");
    fill(problem, "Loading its curves and log…");

    async function refresh() {
      const ended = search.byName.get(name)?.end;
      detail = await source.trial(page.place, name);
      if (signal.aborted) return true;
      draw();
      fill(problem);
      if (!details.element.isConnected) body.append(details.element);
      details.update(detail);
      return ended && !detail.curvesError;
    }

    poll(signal, refresh, (error) => fill(problem, `Its curves and log cannot be read: ${error.message}.`));
  }

  /** No name closes it. */
  function show(name) {
    if (search.loading && name && !search.byName.has(name)) return;
    if (name !== shown) {
      leaving?.abort();
      [shown, leaving] = [name, new AbortController()];
      page.pointer.leave();
      if (!name) return element.close();
      if (!element.open) element.showModal();
      load(name, AbortSignal.any([leaving.signal, page.signal]));
    }
    if (name) draw();
  }

  return { element, show };
}
