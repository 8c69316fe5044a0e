// The metric that is plotted, and the filters, which hold for every view.

import { fill, h, offer } from "../dom.js";
import { count, counted } from "../format.js";
import { STATES, stateName, swatch } from "./states.js";

function groupSizes({ trials, front }) {
  const sizes = new Map([...STATES, "Infeasible"].map((group) => [group, 0]));
  for (const { state, infeasible } of trials) {
    sizes.set(state, sizes.get(state) + 1);
    if (infeasible) sizes.set("Infeasible", sizes.get("Infeasible") + 1);
  }
  return sizes.set("Front", front.size);
}

export function toolbarView({ choices, changed }) {
  const change = (edit) => (event) => {
    edit(event.target);
    changed();
  };
  const toggle = (set, item) => set.delete(item) || set.add(item);

  const metric = h("select", { onchange: change(({ value }) => (choices.metric = value)) });
  const log = h("input", { type: "checkbox", onchange: change(() => toggle(choices.logs, metric.value)) });
  const clip = h("input", { type: "checkbox", onchange: change(({ checked }) => (choices.clip = checked)) });
  const clipLabel = h("label", { title: "Draws the few far worst results at the edge" }, clip, "Clip outliers");
  const find = h("input", {
    type: "search",
    placeholder: "Find trials",
    "aria-label": "Find trials by name, value or message",
    oninput: change(({ value }) => (choices.text = value)),
  });
  const chips = h("div.labels", { role: "group", "aria-label": "Filters" });
  // This floats over the page. Were it in the toolbar, the axis that is being dragged would move as it grows.
  const applied = h("div.labels.applied", { role: "status" });

  function groupChip([group, size]) {
    const onclick = change(() => toggle(choices.groups, group));
    const attributes = { "aria-pressed": choices.groups.has(group), "data-key": group, onclick };
    return h("button.chip", attributes, swatch(group), `${stateName(group)} `, h("b", {}, count(size)));
  }

  function rangeChip(viewState, column) {
    const text = `${column.name}: ${viewState.scaleOf(column).describe(...choices.ranges.get(column.key))}`;
    const onclick = change(() => choices.ranges.delete(column.key));
    return h("button.chip.removable", { "aria-label": `Remove the filter ${text}`, onclick }, text);
  }

  function clear() {
    choices.clearFilters();
    find.focus({ preventScroll: true });
  }

  function update(viewState) {
    const { search, chosen } = viewState;
    const plottable = search.metrics.filter((column) => column.numeric || column.objective);
    offer(metric, plottable.map((column) => column.name), viewState.metric.name);
    log.disabled = search.trials.some((trial) => viewState.metric.value(trial) <= 0);
    log.checked = choices.logs.has(metric.value) && !log.disabled;
    clip.checked = choices.clip;
    clipLabel.hidden = search.objectives.length > 1 || !viewState.metric.objective;
    if (find.value !== choices.text) find.value = choices.text;
    const ranged = [...search.parameters, ...search.metrics].filter((column) => choices.ranges.has(column.key));
    fill(chips, [...groupSizes(search)].filter(([group, size]) => size || choices.groups.has(group)).map(groupChip));
    fill(applied, choices.filtering && [
      h("b", {}, `${count(chosen.length)} of ${counted(search.trials.length, "trial")}`),
      ranged.map((column) => rangeChip(viewState, column)),
      h("button.chip", { onclick: change(clear), "data-key": "clear" }, "Clear filters"),
    ]);
  }

  return {
    element: h("div.toolbar", {},
      h("div.filters", {}, find, chips, applied),
      h("div.plotted", {}, h("label", {}, "Metric", metric), h("label", {}, log, "Log scale"), clipLabel),
    ),
    update,
  };
}
