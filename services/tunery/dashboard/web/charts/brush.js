// One axis of the parallel coordinates. A range of it is chosen by dragging, or by moving its two sliders.

import { fill, h, setStyle } from "../dom.js";
import { clamped } from "../model/scales.js";

const DRAG_PIXELS = 3;
const STEPS = { ArrowUp: 1, ArrowRight: 1, ArrowDown: -1, ArrowLeft: -1, PageUp: 5, PageDown: -5 };

export class BrushedAxis {
  #title = h("div.axis-name");
  #ticks = h("div", { "aria-hidden": true });
  #sliders = [0, 1].map((end) =>
    h("div.slider", {
      role: "slider",
      tabindex: 0,
      "aria-orientation": "vertical",
      "aria-valuemin": 0,
      "aria-valuemax": 100,
      onkeydown: (event) => this.#key(event, end),
    }),
  );
  #range = h("div.range", {}, this.#sliders);
  #track = h("div.track", { onpointerdown: (event) => this.#drag(event) }, this.#range);
  element = h("div.axis", {}, this.#title, this.#ticks, this.#track);
  #units = [0, 1];

  constructor(page) {
    this.page = page;
  }

  update(column, scale, hasGaps) {
    Object.assign(this, { column, scale });
    const range = this.page.choices.ranges.get(column.key);
    const [low, high] = (this.#units = range?.map((value) => clamped(scale.unit(value))) ?? [0, 1]);
    this.#title.title = [column.name, column.condition].filter(Boolean).join(", only ");
    fill(this.#title, column.name, scale.log && h("small", {}, " log"));
    fill(this.#ticks,
      scale.ticks(7).map(({ unit, label }) => h("span.tick", { style: { bottom: `${unit * 100}%` } }, label)),
      hasGaps && h("span.tick.gap", {}, column.condition ? "inactive" : "none"),
    );
    this.#range.classList.toggle("set", Boolean(range));
    setStyle(this.#range, { bottom: `${low * 100}%`, top: `${100 - high * 100}%` });
    this.#sliders.forEach((slider, end) => {
      slider.setAttribute("aria-label", `${end ? "Highest" : "Lowest"} ${column.name}`);
      slider.setAttribute("aria-valuenow", Math.round(this.#units[end] * 100));
      slider.setAttribute("aria-valuetext", range ? scale.describe(...range) : "any");
    });
  }

  /** An end of the axis stands for all beyond it too. */
  #choose(one, other) {
    const [low, high] = (this.#units = [clamped(Math.min(one, other)), clamped(Math.max(one, other))]);
    const range = [low < 1e-6 ? -Infinity : this.scale.value(low), high > 1 - 1e-6 ? Infinity : this.scale.value(high)];
    if (range.some(Number.isFinite)) this.page.choices.ranges.set(this.column.key, range);
    else this.page.choices.ranges.delete(this.column.key);
    this.page.changed();
  }

  #key(event, end) {
    const [low, high] = this.#units;
    const step = STEPS[event.key] / (this.scale.names?.length ?? 20);
    if (step) this.#choose(...(end ? [low, Math.max(high + step, low)] : [Math.min(low + step, high), high]));
    else if (["Escape", "Delete", "Backspace"].includes(event.key)) this.#choose(0, 1);
    else return;
    event.preventDefault();
  }

  #drag(down) {
    if (down.button) return;
    const { bottom, height } = this.#track.getBoundingClientRect();
    const unitAt = (event) => (bottom - event.clientY) / height;
    const [[low, high], start] = [this.#units, unitAt(down)];
    const isSet = this.page.choices.ranges.has(this.column.key);
    const [end, inside] = [isSet ? this.#sliders.indexOf(down.target) : -1, isSet && down.target === this.#range];
    const dragging = new AbortController();
    let moved = false;

    const move = (event) => {
      moved ||= Math.abs(event.clientY - down.clientY) > DRAG_PIXELS;
      const shift = clamped(unitAt(event) - start, -low, 1 - high);
      if (!moved) return;
      if (inside) this.#choose(low + shift, high + shift);
      else this.#choose([high, low][end] ?? start, unitAt(event));
    };
    // A click clears the range; or, where there is none, chooses the category under it.
    const click = () => {
      const bands = this.scale.names?.length;
      const band = Math.floor(clamped(start, 0, 0.999) * bands);
      if (bands && !isSet) this.#choose(band / bands, (band + 1) / bands);
      else this.#choose(0, 1);
    };
    const { signal } = dragging;
    this.#track.setPointerCapture(down.pointerId);
    this.#track.addEventListener("pointermove", move, { signal });
    this.#track.addEventListener("pointerup", () => moved || click(), { signal });
    this.#track.addEventListener("lostpointercapture", () => dragging.abort(), { signal });
  }
}
