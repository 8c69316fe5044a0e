// The trials that pass the filters, sorted by any column, a page at a time.

import { fill, h } from "../dom.js";
import { count, elapsed } from "../format.js";
import { MOST_SELECTED, toggle } from "../model/choices.js";
import { clamped } from "../model/scales.js";
import { byRank, rankedFirst } from "../model/search.js";
import { card } from "./card.js";
import { badge, stateName, tags } from "./states.js";

const PAGE = 15;

/** A dotted name may wrap after a dot, so that more columns fit. */
const breakable = (name) => name.split(/(?<=\.)/).map((part, at) => [at > 0 && h("wbr"), part]);

/** Each has a `cell`, and an `order` that gives a number or text; or NaN, which sorts last either way. */
function tableColumns(page, search) {
  const ofValues = (column) => ({
    key: column.key,
    name: column.name,
    numeric: column.numeric,
    first: column.sign ?? 1,
    objective: column.objective,
    cell: (trial) => h("span", { title: column.text(trial) }, column.brief(trial)),
    order: column.numeric || column.scale ? column.value : (trial) => column.text(trial) ?? NaN,
  });
  // The note runs below the other cells, since a column of its own would be off the screen.
  const name = (trial) => [
    h("a", { href: page.link(trial.name), "data-key": trial.name }, trial.name),
    trial.note && h("div.note", { title: trial.note, "data-state": trial.state }, trial.note),
  ];
  const revisionOf = (trial) => trial.revision;
  const revision = { key: "revision", name: "Revision", numeric: true, cell: revisionOf, order: revisionOf };
  return [
    { key: "number", name: "#", numeric: true, cell: (trial) => trial.number, order: (trial) => trial.number },
    { key: "name", name: "Trial", cell: name, order: (trial) => trial.name },
    ...search.objectives.map(ofValues),
    {
      key: "state",
      name: "State",
      cell: (trial) => h("div.labels", {}, badge(trial.state), tags(search, trial)),
      order: (trial) => stateName(trial.state),
    },
    {
      key: "best_step",
      name: "best_step",
      numeric: true,
      cell: (trial) => trial.bestStep?.toString(),
      order: (trial) => trial.bestStep ?? NaN,
    },
    ...(search.experiment.revision > 1 ? [revision] : []),
    ...search.metrics.filter((column) => !column.objective).map(ofValues),
    ...search.parameters.map(ofValues),
    {
      key: "time",
      name: "Time",
      numeric: true,
      cell: (trial) => elapsed(trial, search.now),
      order: (trial) => (trial.end ?? search.now) - trial.start,
    },
  ];
}

/** By an objective, trials that cannot win go after the others and ranks break ties, so that the best is the first. */
function sorted(trials, { order, objective }, direction) {
  const keyed = trials.map((trial) => ({ key: order(trial), trial }));
  const [present, absent] = [false, true].map((wanted) => keyed.filter(({ key }) => Number.isNaN(key) === wanted));
  const byKey = (one, other) => direction * ((one.key > other.key) - (one.key < other.key));
  const byObjective = (one, other) =>
    rankedFirst(one.trial, other.trial) || byKey(one, other) || byRank(one.trial, other.trial);
  present.sort(objective ? byObjective : byKey);
  return [...present, ...absent].map(({ trial }) => trial);
}

export function tableView(page) {
  const { choices, pointer } = page;
  const [head, body, note, shownRange] = [h("tr"), h("tbody"), h("p.lack"), h("span")];
  const table = h("table.trials", { onpointerleave: () => pointer.leave() }, h("thead", {}, head), body);
  const { element, beside } = card("table", "Trials", h("div.scroller", {}, table), note);
  const turns = [["First", "«", -Infinity], ["Previous", "‹", -1], ["Next", "›", 1], ["Last", "»", Infinity]];
  const buttons = turns.map(([name, sign, by]) =>
    h("button.round", { "aria-label": `${name} page`, onclick: () => turn(by) }, sign),
  );
  const hint = h("span");
  beside.append(hint, shownRange, h("div.pager", {}, buttons));
  let [viewState, rows] = [null, []];

  const currentSorting = () => choices.sorting ?? { key: viewState.metric.key, direction: viewState.metric.sign };

  const lastPage = () => Math.max(Math.ceil(rows.length / PAGE) - 1, 0);
  const currentPage = () => Math.min(choices.page, lastPage());

  function turn(by) {
    choices.page = clamped(currentPage() + by, 0, lastPage());
    page.changed();
  }

  function sortBy({ key, first = 1 }) {
    const before = currentSorting();
    [choices.sorting, choices.page] = [{ key, direction: before.key === key ? -before.direction : first }, 0];
    page.changed();
  }

  function heading(column) {
    const { key, direction } = currentSorting();
    const order = key === column.key ? (direction > 0 ? "ascending" : "descending") : null;
    return h("th", { "aria-sort": order, class: column.numeric ? "number" : null, "data-column": column.key },
      h("button", { "data-key": column.key, onclick: () => sortBy(column) }, breakable(column.name)),
    );
  }

  function tickBox({ name }) {
    const checked = choices.selected.has(name);
    const disabled = !checked && choices.selected.size >= MOST_SELECTED;
    const onchange = () => {
      toggle(choices.selected, name);
      page.changed("selecting");
    };
    const label = `Select ${name}`;
    const attributes = { type: "checkbox", checked, disabled, "aria-label": label, "data-key": label, onchange };
    return h("td.tick-box", {}, h("label", {}, h("input", attributes)));
  }

  function row(trial, columns) {
    const current = () => viewState.search.byName.get(trial.name);
    const onclick = (event) => event.target.closest("a, .tick-box") || String(getSelection()) || pointer.open(trial);
    const mark = () => pointer.point(current());
    return h("tr", { onclick, onpointerenter: mark, onfocusin: mark },
      tickBox(trial),
      columns.map(({ cell, numeric, key }) =>
        h("td", { class: numeric ? "number" : null, "data-column": key }, cell(trial)),
      ),
    );
  }

  function draw() {
    const [columns, pageNumber, last] = [tableColumns(page, viewState.search), currentPage(), lastPage()];
    const [from, to] = [pageNumber * PAGE, Math.min((pageNumber + 1) * PAGE, rows.length)];
    fill(head, h("td"), columns.map(heading));
    const { size } = choices.selected;
    const advice = size ? `${size} of at most ${MOST_SELECTED} compared below` : "Tick trials to compare them";
    fill(hint, rows.length > 1 && advice);
    fill(body, rows.slice(from, to).map((trial) => row(trial, columns)));
    fill(shownRange, rows.length > 0 && `${count(from + 1)}–${count(to)} of ${count(rows.length)}`);
    buttons.forEach((button, at) => button.setAttribute("aria-disabled", pageNumber === (at < 2 ? 0 : last)));
    table.hidden = !rows.length;
    fill(note, !rows.length && (viewState.search.trials.length ? "No trial passes the filters." : viewState.lack));
  }

  function update(next) {
    viewState = next;
    const [{ key, direction }, columns] = [currentSorting(), tableColumns(page, viewState.search)];
    rows = sorted(viewState.chosen, columns.find((column) => column.key === key) ?? columns[0], direction);
    draw();
  }

  return {
    element,
    update,
    tick: draw,
    /** The trial that is so many rows after this one. */
    neighbour: (name, by) => rows[rows.findIndex((trial) => trial.name === name) + by],
  };
}
