// A trial's own curves and its log. They stay in place, so that the log keeps its scroll position.

import { divergenceMarks, resultMarks, resultPlace } from "../charts/curves.js";
import { Plot, brokenLine, guides } from "../charts/plot.js";
import { fill, h } from "../dom.js";
import { number } from "../format.js";
import { Scale, fitted } from "../model/scales.js";
import { runsOf, stepScale } from "../model/steps.js";
import { colour } from "../theme.js";
import { swatch } from "./states.js";

const ROOM_FOR_ENDING = 0.4;

export const section = (title, ...children) => h("section", {}, h("h3", {}, title), children);

/** `ending` is the metric's last value, if that is nan or infinite. */
function picture(trial, column, metric, points, ending) {
  const runs = runsOf(points);
  const [steps, y] = [stepScale(runs), fitted(points.map(([, value]) => value))];
  const x = ending ? new Scale(steps.min, steps.max + (steps.max - steps.min || 1) * ROOM_FOR_ENDING, steps) : steps;
  const inUnits = ([place, value]) => [x.unit(place), y.unit(value)];
  const series = [brokenLine(runs.map((run) => run.map(inUnits)), "Succeeded", { width: 2, dots: points.length < 40 })];
  const result = resultPlace(trial, column, points);
  let description = `${metric}, from ${number(points[0][1])} to ${number(points.at(-1)[1])}`;
  if (ending) description += `, and then ${ending}`;
  if (result) {
    series.push(guides([{ x: x.unit(result[0]) }]), resultMarks([inUnits(result)], "best"));
    description += `. The result is ${number(result[1])}, at step ${trial.bestStep}`;
  }
  if (ending) {
    const look = { color: colour("Diverged"), fontWeight: 600, textBorderWidth: 0 };
    const label = { show: true, position: "right", formatter: `then ${ending}`, ...look };
    series.push(divergenceMarks([inUnits(runs.at(-1).at(-1))], { label }));
  }
  return { x, y, xName: "step", description, series };
}

function cutNote({ namespace }, name) {
  const command = `tunery logs ${name}${namespace && ` --kube -n ${namespace}`}`;
  return ["Only its end is shown. ", h("code", {}, command), " prints all of it."];
}

export function detailsView(place, signal) {
  const [figures, grid, curvesNote, logNote] = [new Map(), h("div.multiples"), h("p.quiet"), h("p.quiet")];
  const log = h("pre.log", { tabindex: 0, role: "region", "aria-label": "Log" });

  function drawCurve(search, trial, metric, points, ending) {
    if (!figures.has(metric)) {
      const [caption, plot] = [h("figcaption"), new Plot({ signal })];
      figures.set(metric, { caption, plot });
      grid.append(h("figure", {}, caption, plot.element));
    }
    const [{ caption, plot }, column] = [figures.get(metric), search.metrics.find((each) => each.name === metric)];
    const isMarked = resultPlace(trial, column, points);
    fill(caption, metric, isMarked && h("small", {}, " ", swatch("best"), ` ${column.brief(trial)} at the result`));
    plot.show(() => picture(trial, column, metric, points, ending));
  }

  function update(search, trial, { curves, curvesError, notFinite, log: text, logError, logIsCut }) {
    const endings = new Map(notFinite);
    for (const [metric, points] of curves) drawCurve(search, trial, metric, points, endings.get(metric));
    // It may well have reported other names, which are not collected.
    const names = search.objectives.map((column) => column.name).join(" or ");
    const none = `There is no curve of ${names}${trial.end ? "" : " yet"}.`;
    fill(curvesNote, curvesError || (!curves.length && none));
    fill(logNote, logError || (!text && "It has printed nothing.") || (logIsCut && cutNote(place, trial.name)));
    const following = log.scrollHeight - log.scrollTop - log.clientHeight < 8;
    log.hidden = !text;
    fill(log, text);
    if (following) log.scrollTop = log.scrollHeight;
  }

  return { curves: section("Curves", grid, curvesNote), log: section("Log", logNote, log), update };
}
