// The metric that is plotted, and the filters, which hold for every view.

import { fill, h, offer } from "../dom.js";
import { count, counted, number } from "../format.js";
import { toggle } from "../model/choices.js";
import { groupsOf } from "../model/groups.js";
import { STATES, stateName, swatch } from "./states.js";

function groupSizes(search) {
  const sizes = new Map(STATES.map((state) => [state, 0]));
  for (const trial of search.trials) {
    for (const group of groupsOf(search, trial)) sizes.set(group, (sizes.get(group) ?? 0) + 1);
  }
  return sizes;
}

/** A filter that would work here. */
function example({ parameters }) {
  const column = parameters.find((each) => each.numeric && each.varies);
  return column ? `${column.name}<${number(column.scale.value(0.5), 1)}` : "state=failed";
}

export function toolbarView({ choices, changed }) {
  const change = (edit) => (event) => {
    edit(event.target);
    changed();
  };
  /** The groups' sizes, for these trials. */
  let [sizes, sized] = [null, null];
  /** All that is typed until the field is left, or Enter is pressed, is one step for Back. */
  let typing = null;

  const metric = h("select", { onchange: change(({ value }) => (choices.metric = value)) });
  const log = h("input", { type: "checkbox", onchange: change(() => toggle(choices.logs, metric.value)) });
  const clip = h("input", { type: "checkbox", onchange: change(({ checked }) => (choices.clip = checked)) });
  const clipLabel = h("label", { title: "Draws the few far worst results at the edge" }, clip, "Clip outliers");
  const find = h("input", {
    type: "search",
    spellcheck: "false",
    autocapitalize: "off",
    "aria-label": "Find trials by name, value or message, or by filters such as lr<0.001",
    "aria-describedby": "find-faults",
    oninput({ timeStamp }) {
      choices.text = find.value;
      changed((typing ??= `typing ${timeStamp}`));
    },
    onchange: () => (typing = null),
  });
  const faults = h("p.faults", { id: "find-faults", role: "status" });
  const chips = h("div.labels", { role: "group", "aria-label": "Filters" });
  // This floats over the page. Were it in the toolbar, the axis that is being dragged would move as it grows.
  const applied = h("div.labels.applied", { role: "status" });

  function groupChip(group) {
    const onclick = change(() => toggle(choices.groups, group));
    const attributes = { "aria-pressed": choices.groups.has(group), "data-key": group, onclick };
    const size = count(sizes.get(group) ?? 0);
    return h("button.chip", attributes, swatch(group), `${stateName(group)} `, h("b", {}, size));
  }

  function columnChips(viewState, column) {
    const chip = (filters, values) => {
      const [text, onclick] = [`${column.name}: ${values}`, change(() => filters.delete(column.key))];
      return h("button.chip.removable", { "aria-label": `Remove the filter ${text}`, onclick }, text);
    };
    const [range, names] = [choices.ranges.get(column.key), [...(choices.categories.get(column.key) ?? [])]];
    return [
      range && !column.scale?.names && chip(choices.ranges, viewState.scaleOf(column).describe(...range)),
      names.length > 0 && chip(choices.categories, names.length > 3 ? `${names.length} values` : names.join(", ")),
    ];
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
    find.placeholder = `Find, or filter: ${example(search)}`;
    find.setAttribute("aria-invalid", viewState.faults.length > 0);
    fill(faults, viewState.faults.join(" "));
    if (sized !== search.trials) [sizes, sized] = [groupSizes(search), search.trials];
    const groups = [...new Set([...sizes.keys(), ...choices.groups])];
    fill(chips, groups.filter((group) => sizes.get(group) || choices.groups.has(group)).map(groupChip));
    fill(applied, choices.filters && [
      h("b", {}, `${count(chosen.length)} of ${counted(search.trials.length, "trial")}`),
      [...search.parameters, ...search.metrics].map((column) => columnChips(viewState, column)),
      h("button.chip", { onclick: change(clear), "data-key": "clear" }, "Clear filters"),
    ]);
  }

  return {
    element: h("div.toolbar", {},
      h("div.filters", {}, find, chips, applied),
      h("div.plotted", {}, h("label", {}, "Metric", metric), h("label", {}, log, "Log scale"), clipLabel),
      faults,
    ),
    update,
  };
}
