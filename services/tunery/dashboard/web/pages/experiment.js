// One experiment: its views, which all show the same view state. The address holds what the user has chosen.

import { Pointer } from "../charts/pointer.js";
import { h } from "../dom.js";
import { Choices } from "../model/choices.js";
import { Search } from "../model/search.js";
import { sceneOf } from "../model/view-state.js";
import { currentRoute, link, pushAddress, replaceAddress } from "../route.js";
import { source } from "../source.js";
import { steeringControls } from "../steering/controls.js";
import { ancestryView } from "../views/ancestry.js";
import { bracketsView } from "../views/brackets.js";
import { confirmationView } from "../views/confirmation.js";
import { curvesView } from "../views/curves.js";
import { frontView } from "../views/front.js";
import { generationsView } from "../views/generations.js";
import { historyView } from "../views/history.js";
import { importanceView } from "../views/importance.js";
import { parallelView } from "../views/parallel.js";
import { selectionView } from "../views/selection.js";
import { slicesView } from "../views/slices.js";
import { summaryView } from "../views/summary.js";
import { tableView } from "../views/table.js";
import { timelineView } from "../views/timeline.js";
import { toolbarView } from "../views/toolbar.js";
import { trialDialog } from "./trial.js";

const CARDS = [
  frontView, historyView, curvesView, confirmationView, bracketsView, generationsView, ancestryView,
  parallelView, importanceView, tableView, selectionView, slicesView, timelineView,
];

/** A view is made from the `page`, and has an `element` and an `update(viewState)`. */
export function experimentPage(place, signal) {
  const [search, choices] = [new Search(), new Choices(place.view)];
  let [viewState, frame] = [null, 0];
  /** What the address said when it was last read or written. */
  let known = { view: choices.view, filters: choices.filters, trial: null };
  const page = {
    place,
    signal,
    choices,
    pointer: new Pointer(() => viewState, (trial) => page.open(trial.name)),
    /** The address of a trial over this view. */
    link: (trial = "") => link(place, trial, known.view),
    /** Shows a change to the choices that is still under way, such as a drag. */
    preview() {
      if (choices.filters !== known.filters) choices.page = 0;
      frame ||= requestAnimationFrame(update);
    },
    /** To be called after a change to the choices. Back undoes those in a row with one `gesture` together. */
    changed(gesture) {
      page.preview();
      if (choices.view === known.view) return;
      known = { ...known, view: choices.view, filters: choices.filters };
      pushAddress(page.link(currentRoute().trial), gesture);
    },
    /** Opening a trial is one step for Back, however many others are then opened in its place. */
    open(trial) {
      if (!currentRoute().trial) return void (location.hash = page.link(trial));
      replaceAddress(page.link(trial));
      navigated(currentRoute());
    },
    /** Closing a trial takes that step back, unless the user came by a link to it. */
    close() {
      if (history.state?.isOverView) history.back();
      else page.open("");
    },
  };
  const [summary, toolbar, ...cards] = [summaryView, toolbarView, ...CARDS].map((view) => view(page));
  const table = cards[CARDS.indexOf(tableView)];
  const grid = h("div.cards", {}, cards.map((card) => card.element));
  const dialog = trialDialog(page, search, table.neighbour);

  function update() {
    cancelAnimationFrame(frame);
    frame = 0;
    viewState = sceneOf(search, choices);
    // An objective may be text, as a DARTS genotype is.
    grid.classList.toggle("unplottable", Boolean(search.best) && !viewState.metric.numeric);
    for (const view of [summary, toolbar, ...cards]) view.update(viewState);
  }

  /** Without a `view`, the choices stay. */
  function navigated({ trial, view }) {
    const isSameView = !view || new Choices(view).view === known.view;
    if (!history.state) replaceAddress(location.hash, { isOverView: isSameView && known.trial === "" && trial !== "" });
    known.trial = trial;
    if (!isSameView) {
      choices.read(view);
      known = { trial, view: choices.view, filters: choices.filters };
      update();
    }
    dialog.show(trial, viewState);
  }

  return {
    element: h("div.page", {},
      summary.element,
      steeringControls(place, signal),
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
    navigated,
  };
}
