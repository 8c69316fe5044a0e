// A chart with two axes. Its series are in units, so that the scales alone know of logs and categories.

import { fill, h } from "../dom.js";
import { distinct } from "../format.js";
import { colour } from "../theme.js";
import { init } from "../vendor/echarts.js";
import { drawnWhenSeen } from "./lazy.js";
import { Surface } from "./surface.js";

const MARGIN_PIXELS = 9;
export const LETTER_PIXELS = 6.6;

export function line(data, colourName, { width = 1.5, opacity = 1, dash = "solid", dots = false, ...more } = {}) {
  const color = colour(colourName);
  const lineStyle = { color, width, opacity, type: dash };
  const look = { lineStyle, itemStyle: { color }, symbol: "circle", symbolSize: 5 };
  return { type: "line", data, showSymbol: dots || data.length === 1, ...look, ...more };
}

/** One series for several runs of points, with no line from one run to the next. */
export function brokenLine(runs, colourName, { dots = false, ...more } = {}) {
  const data = runs.flatMap((run, at) => (at ? [[NaN, NaN], ...run] : run));
  return line(data, colourName, { dots: dots || runs.every((run) => run.length === 1), ...more });
}

export function marks(data, colourName, { size = 7, opacity = 0.85, hollow = false, ...more } = {}) {
  const color = colour(colourName);
  const itemStyle = hollow ? { color: "transparent", borderColor: color, borderWidth: 1.5 } : { color };
  return { type: "scatter", data, symbolSize: size, itemStyle: { ...itemStyle, opacity }, ...more };
}

/** Dashed lines across the plot. Each has an `x` or a `y`, and perhaps a `text`. */
export function guides(lines) {
  const color = colour("quiet");
  const data = lines.map(({ x, y, text }) => {
    const beside = { position: "end", distance: -12, align: x > 0.8 ? "right" : "left", padding: [0, 4] };
    const place = x == null ? { position: "insideStartBottom" } : beside;
    const label = { show: Boolean(text), formatter: text, color, fontSize: 11, textBorderWidth: 0, ...place };
    return { xAxis: x, yAxis: y, label };
  });
  const markLine = { symbol: "none", silent: true, precision: 6, lineStyle: { color }, data };
  return { type: "line", data: [], markLine };
}

function axis(ticks, pixels, name, mostLetters) {
  const [customValues, margin] = [ticks.map((tick) => tick.unit), MARGIN_PIXELS / pixels];
  const labels = distinct(ticks.map((tick) => tick.label), mostLetters);
  const labelAt = (unit) => labels[ticks.findIndex((tick) => Math.abs(tick.unit - unit) < 1e-6)] ?? "";
  const text = { color: colour("quiet"), fontSize: 11, fontFamily: getComputedStyle(document.body).fontFamily };
  return {
    type: "value",
    min: -margin,
    max: 1 + margin,
    name,
    nameLocation: "middle",
    nameGap: 24,
    nameMoveOverlap: false,
    nameTextStyle: text,
    axisLine: { show: false },
    axisTick: { show: false, customValues },
    axisLabel: { ...text, customValues, formatter: labelAt },
    splitLine: { show: ticks.length > 0, lineStyle: { color: colour("grid") } },
  };
}

export class Plot {
  #canvas = h("div.canvas");
  #note = h("p.lack");
  element = h("div.plot", { role: "img" }, this.#canvas, this.#note);
  #chart = null;
  #surface = null;
  #describe = null;
  #ask;

  constructor({ signal, pointer }) {
    if (pointer) {
      this.#surface = new Surface(this.element, pointer);
      this.element.tabIndex = 0;
      this.element.setAttribute("role", "application");
    }
    this.#ask = drawnWhenSeen(this.element, signal, () => this.#draw());
    signal.addEventListener("abort", () => this.#chart?.dispose());
  }

  /**
   * `describe(width, height)` is called once the plot can be seen. It returns why there is nothing to draw, or
   * `{x, y, xName, yName, description, series, trials, shape}`, where `shape(trial)` gives a trial's points.
   */
  show(describe) {
    this.#describe = describe;
    this.#ask();
  }

  #draw() {
    const { clientWidth: width, clientHeight: height } = this.element;
    const picture = this.#describe(width, height);
    const lack = typeof picture === "string" ? picture : "";
    fill(this.#note, lack);
    this.element.setAttribute("aria-label", lack || picture.description);
    this.#canvas.hidden = Boolean(lack);
    if (lack) return this.#surface?.set([], () => null);

    const { x, y, xName, yName, series, trials, shape } = picture;
    const yTicks = y?.ticks(Math.max(height / 36, 3)) ?? [];
    const yRoom = y?.names ? Math.max(Math.floor((width * 0.5) / LETTER_PIXELS), 12) : 12;
    const letters = Math.max(0, ...yTicks.map((tick) => Math.min(tick.label.length, yRoom)));
    const labels = letters * LETTER_PIXELS + (y?.names ? 20 : 12);
    const grid = { left: labels + (yName ? 18 : 0), right: 14, top: 4, bottom: xName ? 40 : 24 };
    const [across, down] = [width - grid.left - grid.right, height - grid.top - grid.bottom];
    const [innerWidth, innerHeight] = [across - 2 * MARGIN_PIXELS, down - 2 * MARGIN_PIXELS];
    const xTicks = x.ticks(Math.max(across / 58, 4));
    const room = x.names ? Math.max(Math.floor(across / xTicks.length / LETTER_PIXELS), 3) : 12;

    this.#chart ??= init(this.#canvas, null, { width, height });
    if (this.#chart.getWidth() !== width || this.#chart.getHeight() !== height) this.#chart.resize({ width, height });
    this.#chart.setOption({
      animation: false,
      grid: { ...grid, outerBoundsMode: "none" },
      xAxis: axis(xTicks, innerWidth, xName, room),
      yAxis: { ...axis(yTicks, innerHeight, yName, yRoom), nameGap: labels + 2 },
      series: series.map((each, z) => ({ silent: true, progressive: 0, z: z + 2, ...each })),
    }, { notMerge: true });

    const [left, bottom] = [grid.left + MARGIN_PIXELS, height - grid.bottom - MARGIN_PIXELS];
    const toPixels = ([unitX, unitY]) => [left + unitX * innerWidth, bottom - unitY * innerHeight];
    this.#surface?.set(trials, (trial) => shape(trial)?.map(toPixels));
  }
}
