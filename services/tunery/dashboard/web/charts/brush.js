// One axis of the parallel coordinates. A range of it is chosen by dragging, or by moving its two sliders.
// Categories are chosen by a click on each, or by dragging over several.

import { fill, h, setStyle } from "../dom.js";
import { distinct } from "../format.js";
import { toggle } from "../model/choices.js";
import { clamped } from "../model/scales.js";

const DRAG_PIXELS = 3;
const STEPS = { ArrowUp: 1, ArrowRight: 1, ArrowDown: -1, ArrowLeft: -1, PageUp: 5, PageDown: -5 };

const numberTick = ({ unit, label }) =>
  h("span.tick", { "aria-hidden": true, style: { bottom: `${unit * 100}%` } }, label);

export class BrushedAxis {
  #title = h("div.axis-name");
  #ticks = h("div");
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

  /** A category's name may have so many `letters`. */
  update(column, scale, hasGaps, letters) {
    Object.assign(this, { column, scale });
    const range = scale.names ? null : this.page.choices.ranges.get(column.key);
    const [low, high] = (this.#units = range?.map((value) => clamped(scale.unit(value))) ?? [0, 1]);
    this.#title.title = [column.name, column.condition].filter(Boolean).join(", only ");
    fill(this.#title, column.name, scale.log && h("small", {}, " log"));
    fill(this.#ticks,
      scale.names ? this.#categoryButtons(letters) : scale.ticks(7).map(numberTick),
      hasGaps && h("span.tick.gap", {}, column.condition ? "inactive" : "none"),
    );
    this.#range.hidden = Boolean(scale.names);
    this.#range.classList.toggle("set", Boolean(range));
    setStyle(this.#range, { bottom: `${low * 100}%`, top: `${100 - high * 100}%` });
    this.#sliders.forEach((slider, end) => {
      slider.setAttribute("aria-label", `${end ? "Highest" : "Lowest"} ${column.name}`);
      slider.setAttribute("aria-valuenow", Math.round(this.#units[end] * 100));
      slider.setAttribute("aria-valuetext", range ? scale.describe(...range) : "any");
    });
  }

  #categoryButtons(letters) {
    const [ticks, chosen] = [this.scale.ticks(7), this.page.choices.categories.get(this.column.key)];
    const texts = distinct(ticks.map((tick) => tick.label), letters);
    return ticks.map(({ unit, label }, at) =>
      h("button.tick", {
        title: label,
        "aria-label": `${this.column.name}: ${label}`,
        "aria-pressed": Boolean(chosen?.has(label)),
        "data-key": `category ${at}`,
        style: { bottom: `${unit * 100}%` },
        onclick: () => this.#toggle(label),
      }, texts[at] || "empty"),
    );
  }

  #toggle(name) {
    const names = new Set(this.page.choices.categories.get(this.column.key));
    toggle(names, name);
    this.page.choices.chooseCategories(this.column.key, [...names]);
    this.page.changed();
  }

  #category(unit) {
    return Math.floor(clamped(unit, 0, 0.9999) * this.scale.names.length);
  }

  /** With no more digits than the axis can tell apart, so that the address stays short. */
  #valueAt(unit) {
    const value = this.scale.value(unit);
    const step = Math.abs(this.scale.value(unit + 0.001) - value);
    return Number(value.toPrecision(clamped(Math.ceil(Math.log10(Math.abs(value) / step)) + 1 || 17, 1, 17)));
  }

  /** An end of the axis stands for all beyond it too. */
  #choose(one, other) {
    const [{ choices }, { key }] = [this.page, this.column];
    const [low, high] = (this.#units = [clamped(Math.min(one, other)), clamped(Math.max(one, other))]);
    if (this.scale.names) {
      return choices.chooseCategories(key, this.scale.names.slice(this.#category(low), this.#category(high) + 1));
    }
    const range = [low < 1e-6 ? -Infinity : this.#valueAt(low), high > 1 - 1e-6 ? Infinity : this.#valueAt(high)];
    if (range.some(Number.isFinite)) choices.ranges.set(key, range);
    else choices.ranges.delete(key);
  }

  #key(event, end) {
    const [low, high] = this.#units;
    const step = STEPS[event.key] / 20;
    if (step) this.#choose(...(end ? [low, Math.max(high + step, low)] : [Math.min(low + step, high), high]));
    else if (["Escape", "Delete", "Backspace"].includes(event.key)) this.#choose(0, 1);
    else return;
    this.page.changed(step ? `${end} ${this.column.key}` : null);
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
      this.page.preview();
    };
    const click = () => (this.scale.names ? this.#toggle(this.scale.names[this.#category(start)]) : this.#choose(0, 1));
    const finish = () => {
      dragging.abort();
      this.page.changed();
    };
    const { signal } = dragging;
    this.#track.setPointerCapture(down.pointerId);
    this.#track.addEventListener("pointermove", move, { signal });
    this.#track.addEventListener("pointerup", () => moved || click(), { signal });
    this.#track.addEventListener("lostpointercapture", finish, { signal });
  }
}
