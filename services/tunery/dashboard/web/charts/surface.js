// Lets the user point at the trials in a chart and open them, by mouse, touch or keyboard.

import { fill, svg } from "../dom.js";

const REACH = 12;
const STEPS = { ArrowLeft: -1, ArrowRight: 1, PageUp: -20, PageDown: 20, Home: -Infinity, End: Infinity };

function distanceToSegment([x, y], [x0, y0], [x1, y1]) {
  const [dx, dy] = [x1 - x0, y1 - y0];
  const along = Math.min(Math.max(((x - x0) * dx + (y - y0) * dy) / (dx * dx + dy * dy || 1), 0), 1);
  return Math.hypot(x - x0 - along * dx, y - y0 - along * dy);
}

export class Surface {
  #overlay = svg("svg", { class: "overlay", "aria-hidden": true });
  #trials = [];
  #pixels = () => null;
  #at = -1;

  constructor(element, pointer) {
    this.element = element;
    this.pointer = pointer;
    element.append(this.#overlay);
    pointer.listen((trial) => this.#mark(trial));
    element.addEventListener("pointermove", (event) => {
      const trial = this.#under(event);
      element.classList.toggle("pointing", Boolean(trial));
      pointer.point(trial, [event.clientX, event.clientY]);
    });
    element.addEventListener("click", (event) => {
      const trial = this.#under(event);
      if (trial) pointer.open(trial);
    });
    element.addEventListener("keydown", (event) => event.target === element && this.#key(event));
    element.addEventListener("pointerleave", () => pointer.leave());
    element.addEventListener("blur", () => pointer.leave());
  }

  /** The trials that were drawn; and where any trial is, or would be: one point, a line of them, or null. */
  set(trials, pixels) {
    this.#trials = trials;
    this.#pixels = pixels;
  }

  #under(event) {
    if (event.target.closest(".track, button")) return null;
    const box = this.element.getBoundingClientRect();
    const place = [event.clientX - box.left, event.clientY - box.top];
    let [nearest, least] = [null, REACH];
    for (const trial of this.#trials) {
      this.#pixels(trial).forEach((point, at, points) => {
        const distance = distanceToSegment(place, point, points[at + 1] ?? point);
        if (distance <= least) [nearest, least] = [trial, distance];
      });
    }
    return nearest;
  }

  #key(event) {
    if (event.key === "Escape") return this.pointer.leave();
    if (event.key === "Enter" && this.#trials[this.#at]) {
      event.preventDefault();
      return this.pointer.open(this.#trials[this.#at]);
    }
    if (!STEPS[event.key] || event.altKey || event.metaKey || !this.#trials.length) return;
    event.preventDefault();
    this.#at = Math.min(Math.max(this.#at + STEPS[event.key], 0), this.#trials.length - 1);
    const [trial, box] = [this.#trials[this.#at], this.element.getBoundingClientRect()];
    const [x, y] = this.#pixels(trial).at(-1);
    this.pointer.point(trial, [box.left + x, box.top + y]);
  }

  #mark(trial) {
    const points = (trial && this.#pixels(trial)) || [];
    const ring = points.length === 1 && svg("circle", { cx: points[0][0], cy: points[0][1], r: 7 });
    fill(this.#overlay, ring || (points.length > 1 && svg("polyline", { points: points.join(" ") })));
  }
}
