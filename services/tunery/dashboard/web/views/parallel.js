// Parallel coordinates: each trial is a line across the parameters to the metric.

import { BrushedAxis } from "../charts/brush.js";
import { drawnWhenSeen } from "../charts/lazy.js";
import { Surface } from "../charts/surface.js";
import { fill, h, setStyle } from "../dom.js";
import { count } from "../format.js";
import { clamped } from "../model/scales.js";
import { onNewScene, spread } from "../model/view-state.js";
import { colour } from "../theme.js";
import { card } from "./card.js";

const [MOST_LINES, MOST_FAINT_LINES, BEST_LINES] = [600, 200, 100];
const [LEFT, RIGHT, TOP, BOTTOM] = [44, 72, 32, 34];
const [LEAST_GAP, WIDEST_GAP, LABEL_MARGIN] = [80, 190, 26];
const [LETTER_PIXELS, TITLE_LETTER_PIXELS] = [6.4, 9];
const GAP_UNIT = -0.1;

/** The room that each axis needs up to the next: for its categories, and for the titles of both. */
function leastGaps(columns) {
  return columns.slice(0, -1).map(({ name, scale }, at) => {
    const letters = scale?.names?.reduce((most, each) => Math.max(most, each.length), 0) ?? 0;
    const title = Math.max(name.length, columns[at + 1].name.length) * TITLE_LETTER_PIXELS;
    return clamped(Math.max(letters * LETTER_PIXELS + LABEL_MARGIN, title), LEAST_GAP, WIDEST_GAP);
  });
}

const sum = (numbers) => numbers.reduce((total, each) => total + each, 0);

/** A colour for each place from 0, the worst, to 1. */
function ramp() {
  const channels = (hex) => [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16));
  const stops = [0, 1, 2].map((stop) => channels(colour(`ramp-${stop}`)));
  return (place) => {
    const from = Math.min(Math.floor(place * 2), 1);
    return `rgb(${stops[from].map((low, at) => low + (stops[from + 1][at] - low) * (place * 2 - from)).join(" ")})`;
  };
}

/** Paints the worst first, so that the best lie on top. Returns the chosen trials that have a line. */
function paint(context, viewState, pixels) {
  const { search, judge, isChosen } = viewState;
  const ranked = viewState.rankedBy(judge);
  const stroke = (trial, style, width, alpha) => {
    Object.assign(context, { strokeStyle: style, lineWidth: width, globalAlpha: alpha });
    context.beginPath();
    for (const [x, y] of pixels(trial)) context.lineTo(x, y);
    context.stroke();
  };
  const [faint, plain, shade] = [colour("faint"), colour("Killed"), ramp()];
  const others = search.trials.filter((trial) => !isChosen(trial));
  for (const trial of spread(others, MOST_FAINT_LINES)) stroke(trial, faint, 1, 0.45);

  const valueless = viewState.chosen.filter((trial) => Number.isNaN(judge.value(trial)));
  const lines = [
    ...ranked.flatMap((trial, at) => (isChosen(trial) ? [[trial, 1 - at / ranked.length]] : [])),
    ...valueless.map((trial) => [trial, NaN]),
  ];
  const drawn = [...lines.slice(0, BEST_LINES), ...spread(lines.slice(BEST_LINES), MOST_LINES - BEST_LINES)];
  const [width, alpha] = drawn.length > 200 ? [1, 0.4] : [1.3, 0.75];
  for (const [trial, place] of drawn.toReversed()) {
    stroke(trial, Number.isNaN(place) ? plain : shade(place), width, Number.isNaN(place) ? alpha / 2 : alpha);
  }
  if (search.best && isChosen(search.best)) stroke(search.best, colour("best"), 3, 1);
  return drawn.map(([trial]) => trial);
}

export function parallelView(page) {
  const [canvas, axesElement, note] = [h("canvas"), h("div.axes"), h("p.lack")];
  const label = "A line for each trial. The arrow keys go through them, the best first";
  const area = h("div.parallel", { tabindex: 0, role: "application", "aria-label": label }, canvas, axesElement);
  const surface = new Surface(area, page.pointer);
  const { element, beside } = card("parallel", "Parallel coordinates", h("div.scroller", {}, area), note);
  const axes = [];
  let [viewState, columns] = [null, []];
  setStyle(axesElement, { inset: `${TOP}px ${RIGHT}px ${BOTTOM}px ${LEFT}px` });

  function draw() {
    const { clientWidth: width, clientHeight: height } = area;
    const scales = columns.map(viewState.scaleOf);
    const least = leastGaps(columns);
    const gaps = least.map((gap) => gap + (width - LEFT - RIGHT - sum(least)) / least.length);
    const lefts = columns.map((_, at) => sum(gaps.slice(0, at)));
    for (const surplus of axes.splice(columns.length)) surplus.element.remove();
    columns.forEach((column, at) => {
      if (!axes[at]) axesElement.append((axes[at] = new BrushedAxis(page)).element);
      const hasGaps = viewState.search.trials.some((trial) => Number.isNaN(column.value(trial)));
      const gap = gaps[at] ?? gaps[at - 1];
      axes[at].update(column, scales[at], hasGaps, Math.round((gap - LABEL_MARGIN) / LETTER_PIXELS));
      const before = gaps[at - 1] ?? gap;
      setStyle(axes[at].element, { left: `${lefts[at]}px`, "--gap": `${gap}px`, "--before": `${before}px` });
    });

    const pixels = (trial) => columns.map((column, at) => {
      const unit = clamped(scales[at].unit(column.value(trial)));
      return [LEFT + lefts[at], height - BOTTOM - (Number.isNaN(unit) ? GAP_UNIT : unit) * (height - TOP - BOTTOM)];
    });
    // Browsers refuse a canvas that is much wider than this.
    const density = Math.min(devicePixelRatio, 16_000 / width);
    Object.assign(canvas, { width: width * density, height: height * density });
    const context = canvas.getContext("2d");
    context.scale(density, density);
    const drawn = paint(context, viewState, pixels);
    surface.set(drawn, pixels);
    const { judge, metric } = viewState;
    fill(beside,
      h("span", {}, `Drag along an axis${scales.some((scale) => scale.names) ? " or click categories" : ""} to filter`),
      drawn.length < viewState.chosen.length && h("span", {}, `${count(drawn.length)} of ${count(viewState.chosen.length)}`),
      h("span.key", {}, "worse", h("i.ramp"), judge === metric ? "better" : `better ${judge.name}`),
    );
  }

  const drawWhenSeen = drawnWhenSeen(area, page.signal, draw);

  function update(next) {
    const { search, metric } = (viewState = next);
    const parameters = search.parameters.filter((column) => column.varies);
    columns = [...parameters, ...search.objectives.filter((column) => column !== metric), metric];
    area.hidden = !search.trials.length || !parameters.length;
    fill(note, area.hidden && (search.trials.length ? "No parameter varies." : viewState.lack));
    setStyle(area, { "min-width": `${LEFT + RIGHT + sum(leastGaps(columns))}px` });
    drawWhenSeen();
  }

  return { element, update: onNewScene(update) };
}
