// One experiment: its views, which all show the same view state.

import { Pointer } from "../charts/pointer.js";
import { h } from "../dom.js";
import { Choices, sceneOf } from "../model/view-state.js";
import { Search } from "../model/search.js";
import { link } from "../route.js";
import { source } from "../source.js";
import { curvesView } from "../views/curves.js";
import { frontView } from "../views/front.js";
import { historyView } from "../views/history.js";
import { importanceView } from "../views/importance.js";
import { parallelView } from "../views/parallel.js";
import { slicesView } from "../views/slices.js";
import { summaryView } from "../views/summary.js";
import { tableView } from "../views/table.js";
import { timelineView } from "../views/timeline.js";
import { toolbarView } from "../views/toolbar.js";
import { trialDialog } from "./trial.js";

const CARDS = [frontView, historyView, curvesView, parallelView, importanceView, tableView, slicesView, timelineView];

/** A view is made from the `page`, and has an `element` and an `update(viewState)`. */
export function experimentPage(place, signal) {
  const [search, choices] = [new Search(), new Choices()];
  let [viewState, frame] = [null, 0];
  const page = {
    place,
    signal,
    choices,
    pointer: new Pointer(() => viewState, (trial) => (location.hash = link(place, trial.name))),
    /** To be called after a change to the choices. */
    changed() {
      frame ||= requestAnimationFrame(update);
    },
  };
  const [summary, toolbar, ...cards] = [summaryView, toolbarView, ...CARDS].map((view) => view(page));
  const table = cards[CARDS.indexOf(tableView)];
  const grid = h("div.cards", {}, cards.map((card) => card.element));
  const dialog = trialDialog(page, search, table.neighbour);

  function update() {
    frame = 0;
    viewState = sceneOf(search, choices);
    // An objective may be text, as a DARTS genotype is.
    grid.classList.toggle("unplottable", Boolean(search.best) && !viewState.metric.numeric);
    for (const view of [summary, toolbar, ...cards]) view.update(viewState);
  }

  return {
    element: h("div.page", {},
      summary.element,
      toolbar.element,
      grid,
      dialog.element,
      page.pointer.tooltip,
    ),
    async refresh() {
      const changed = search.take(await source.experiment(place, search.cursor));
      if (signal.aborted) return search.now;
      if (changed) update();
      else for (const view of [summary, ...cards]) view.tick?.(viewState);
      return search.now;
    },
    navigated: ({ trial }) => dialog.show(trial),
  };
}
