// The trial that the user points at. Every chart marks it, and a tooltip describes it.

import { fill, h, setStyle } from "../dom.js";
import { clamped } from "../model/scales.js";
import { badge, tags } from "../views/states.js";

const MOST_PARAMETERS = 8;
const GAP = 14;

export class Pointer {
  tooltip = h("div.tooltip", { role: "status" });
  #listeners = [];
  #trial = null;

  constructor(viewState, open) {
    this.viewState = viewState;
    this.open = open;
  }

  listen(listener) {
    this.#listeners.push(listener);
  }

  /** With a place in the window, the tooltip is shown there. */
  point(trial, place = null) {
    if (trial !== this.#trial) for (const listener of this.#listeners) listener(trial);
    this.#trial = trial;
    fill(this.tooltip, trial && place && this.#about(trial));
    if (!trial || !place) return;
    const [x, y] = place;
    const { offsetWidth: width, offsetHeight: height } = this.tooltip;
    const left = x + GAP + width < document.documentElement.clientWidth ? x + GAP : x - GAP - width;
    setStyle(this.tooltip, { left: `${Math.max(left, 0)}px`, top: `${clamped(y + GAP, 0, innerHeight - height)}px` });
  }

  leave() {
    this.point(null);
  }

  #about(trial) {
    const { search, metric } = this.viewState();
    const cells = (columns) =>
      columns
        .filter((column) => column.text(trial) != null)
        .map((column) => [h("dt", {}, column.name), h("dd", {}, column.brief(trial))]);
    return [
      h("b", {}, trial.name),
      h("div.labels", {}, badge(trial.state), tags(search, trial)),
      h("dl.results", {}, cells([...new Set([metric, ...search.objectives])])),
      h("dl", {}, cells(search.parameters.filter((column) => column.varies)).slice(0, MOST_PARAMETERS)),
    ];
  }
}
