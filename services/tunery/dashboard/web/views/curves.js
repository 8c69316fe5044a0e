// Learning curves, overlaid.

import { curvesPicture } from "../charts/curves.js";
import { Plot } from "../charts/plot.js";
import { fill, h } from "../dom.js";
import { count, counted } from "../format.js";
import { CurveCache, MOST_AT_ONCE } from "../model/curve-cache.js";
import { onNewScene, spread } from "../model/view-state.js";
import { source } from "../source.js";
import { card } from "./card.js";
import { curveLegend } from "./states.js";

const ORDER = [
  "Discarded", "Killed", "MetricsUnavailable", "Failed", "EarlyStopped", "Succeeded", "Diverged", "Running", "best",
];

/** Those that run, the best, and every so many of the rest, which stay much the same as more arrive. */
function worthDrawing(viewState) {
  const usable = (trial) => viewState.isChosen(trial) && trial.state !== "Created" && source.hasDetails(trial.name);
  const candidates = viewState.chosen.filter(usable);
  const running = candidates.filter((trial) => trial.state === "Running").slice(0, MOST_AT_ONCE / 4);
  const best = [viewState.search.best, ...viewState.rankedBy(viewState.judge)].filter((trial) => trial && usable(trial));
  const picked = new Set([...running, ...best.slice(0, MOST_AT_ONCE / 4)]);
  const stride = 2 ** Math.max(Math.floor(Math.log2(candidates.length / MOST_AT_ONCE)), 0);
  const rest = candidates.filter((trial, at) => at % stride === 0 && !picked.has(trial));
  return [...picked, ...spread(rest, MOST_AT_ONCE - picked.size)];
}

function kindOf({ best }, trial) {
  if (trial === best) return "best";
  if (!trial.counts && trial.end) return "Discarded";
  return trial.diverged ? "Diverged" : trial.state;
}

function picture(viewState, curves) {
  const kind = (trial) => kindOf(viewState.search, trial);
  const ordered = [...curves].sort(([one], [other]) => ORDER.indexOf(kind(one)) - ORDER.indexOf(kind(other)));
  const drawn = curvesPicture(viewState, new Map(ordered), (trial) => ({
    colour: kind(trial),
    result: kind(trial) === "best",
    ...(["best", "Running"].includes(kind(trial)) ? { width: 2.5 } : { width: 1.2, opacity: 0.55 }),
  }));
  return { ...drawn, description: `${counted(curves.size, "curve")} of ${viewState.metric.name}, ${drawn.endings}` };
}

export function curvesView(page) {
  const plot = new Plot(page);
  const { element, beside } = card("curves", "Learning curves", plot.element);
  const cache = new CurveCache(page.place, () => plot.show(describe));
  let viewState = null;

  function describe() {
    const [wanted, metric, { search }] = [worthDrawing(viewState), viewState.metric.name, viewState];
    const { curves, failure, loading } = cache.of(wanted, metric, search.now);
    const kinds = new Set([...curves.keys()].flatMap((trial) => [kindOf(search, trial), trial.diverged && "Diverged"]));
    const overlaid = !failure && [...curves].some(([trial, points]) => points.length > 1 || trial.diverged);
    fill(beside, overlaid && [
      wanted.length < viewState.chosen.length && h("span", {}, `${curves.size} of ${count(viewState.chosen.length)}`),
      curveLegend(ORDER.filter((kind) => kinds.has(kind)).reverse()),
    ]);
    if (overlaid) return picture(viewState, curves);
    if (failure || loading) return failure || "Loading…";
    if (!wanted.length) return search.trials.length ? "No trial with a curve passes the filters." : viewState.lack;
    return `Curves appear once a trial reports ${metric} more than once, such as after each epoch.`;
  }

  function update(next) {
    viewState = next;
    plot.show(describe);
  }

  return { element, update: onNewScene(update), tick: (next) => cache.isWaiting(next.search) && update(next) };
}
