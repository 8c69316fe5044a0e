// One trial, in a dialog over its experiment.

import { copyLinkButton } from "../copy-link.js";
import { fill, h, icon, notice } from "../dom.js";
import { elapsed, moment, withExponent } from "../format.js";
import { poll } from "../polling.js";
import { routeOf } from "../route.js";
import { source } from "../source.js";
import { steeringControls } from "../steering/controls.js";
import { ancestryFigures } from "../views/ancestry.js";
import { networkFigure } from "../views/network.js";
import { badge, tags } from "../views/states.js";
import { detailsView, section } from "../views/trial-details.js";

const WHY = {
  Failed: "Why it failed",
  MetricsUnavailable: "Why it has no result",
  Killed: "Why it was stopped",
  EarlyStopped: "Why it was stopped early",
};

const facts = (pairs) =>
  h("dl.facts", {}, pairs.map(([name, value]) => value && [h("dt", {}, name), h("dd", {}, value)]));

function why(trial, note) {
  const hasDiverged = trial.diverged && !WHY[trial.state];
  if (!note && !hasDiverged) return null;
  return h("section.why", { "data-state": hasDiverged ? "Diverged" : trial.state },
    h("h3", {}, hasDiverged ? "It diverged" : (WHY[trial.state] ?? "Note")),
    h("pre", {}, note || "it ended in nan or infinity"),
    hasDiverged && h("p", {}, "It ranks behind every trial that did not."),
  );
}

function origin(page, { lineage }, trial) {
  const parent = lineage.parents.get(trial);
  return [
    ["generation", trial.generation?.toString()],
    ["bracket", lineage.brackets.has(trial) && `from ${lineage.resource.name} ${lineage.brackets.get(trial)}`],
    [lineage.inherits ? "parent" : "promoted from", parent && h("a", { href: page.link(parent.name) }, parent.name)],
  ];
}

function overview(search, trial, detail) {
  const cells = (columns) => columns.map((column) => [column.name, column.text(trial)]);
  const parameters = detail?.parameters ?? cells(search.parameters);
  const inactive = search.parameters.filter((column) => column.condition && column.text(trial) == null);
  const metrics = detail?.metrics ?? cells(search.metrics);
  const result = trial.bestStep == null ? "Result" : `Result, at step ${trial.bestStep}`;
  const isText = (name) => search.parameters.some((column) => column.name === name && column.categorical);
  const readable = ([name, value]) => [name, isText(name) ? value : withExponent(value)];
  const blank = ([name, value]) => [name, value === "" ? h("span.quiet", {}, "empty") : value];
  return [
    why(trial, detail?.statusNote ?? trial.note),
    detail?.network.length > 0 && section("Network", detail.network.map(networkFigure)),
    parameters.length > 0 && section("Parameters", facts([
      ...parameters.map(readable).map(blank),
      ...inactive.map((column) => [column.name, h("span.quiet", {}, `inactive: only ${column.condition}`)]),
    ])),
    metrics.some(([, value]) => value) && section(trial.hasResult ? result : "Metrics", facts(metrics.map(readable))),
  ];
}

function run(page, search, trial, detail) {
  return section("Run", facts([
    ...origin(page, search, trial),
    ["revision", search.experiment.revision > 1 && String(trial.revision)],
    ["started", moment(trial.start)],
    ["time", elapsed(trial, search.now)],
    ["attempt", detail?.attempt > 1 && String(detail.attempt)],
    ["exit status", detail?.exitCode?.toString()],
    ["files", detail?.files],
  ]));
}

export function trialDialog(page, search, neighbour) {
  const [title, labels, body] = [h("h2", { id: "trial-name" }), h("div.labels"), h("div.trial-body")];
  const button = (label, path, onclick) =>
    h("button.round", { "aria-label": label, title: label, onclick }, icon(path));
  const element = h("dialog.trial", { "aria-labelledby": "trial-name", onclose, onclick, onkeydown },
    h("header", {},
      h("div", {}, title, labels),
      copyLinkButton(),
      button("Previous trial (←)", "m14 6-6 6 6 6", () => step(-1)),
      button("Next trial (→)", "m10 6 6 6-6 6", () => step(1)),
      button("Close (Esc)", "M6 6l12 12M18 6 6 18", () => element.close()),
    ),
    body,
  );
  let [shown, leaving, draw, viewState] = ["", null, null, null];

  function step(by) {
    const other = neighbour(shown, by);
    if (other) page.open(other.name);
  }

  function onkeydown(event) {
    const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (by && !event.altKey && !event.metaKey && !event.target.matches("pre")) step(by);
  }

  function onclick(event) {
    if (event.target === element) element.close();
    const href = event.target.closest("a")?.getAttribute("href");
    const { trial } = routeOf(href ?? "");
    if (href !== page.link(trial) || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    page.open(trial);
  }

  function onclose() {
    if (shown && !element.open) page.close();
  }

  function load(name, signal) {
    const [top, bottom, problem] = [h("div"), h("div"), h("p.quiet", { role: "status" })];
    const details = detailsView(page.place, signal);
    const figures = ancestryFigures(page, { signal });
    const ancestry = section(search.lineage.inherits ? "Ancestry" : "Rungs", figures.element);
    let detail = null;
    draw = () => {
      const trial = search.byName.get(name);
      fill(labels, trial && [badge(trial.state), tags(search, trial), h("span.quiet", {}, `trial ${trial.number}`)]);
      fill(top, trial ? overview(search, trial, detail) : notice("This experiment has no such trial"));
      fill(bottom, trial && run(page, search, trial, detail));
      ancestry.hidden = !search.lineage.parents.has(trial);
      if (!ancestry.hidden) figures.update(viewState, trial);
    };
    fill(title, name);
    body.replaceChildren(top, ancestry, bottom, problem);
    if (!search.byName.has(name)) return;
    body.prepend(steeringControls(page.place, signal, name));
    if (!source.hasDetails(name)) return fill(problem, "The report does not hold this trial's curves and log.");
    fill(problem, "Loading its curves and log…");

    async function refresh() {
      const ended = search.byName.get(name)?.end;
      detail = await source.trial(page.place, name);
      if (signal.aborted || !search.byName.has(name)) return true;
      draw();
      fill(problem);
      if (!details.log.isConnected) {
        ancestry.before(details.curves);
        bottom.after(details.log);
      }
      details.update(search, search.byName.get(name), detail);
      return ended && !detail.curvesError;
    }

    poll(signal, refresh, (error) => fill(problem, `Its curves and log cannot be read: ${error.message}.`));
  }

  /** No name closes it. */
  function show(name, next) {
    viewState = next;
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
