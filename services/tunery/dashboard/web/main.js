// Shows the page that the address names.

import { h, notice } from "./dom.js";
import { comparisonPage } from "./pages/comparison.js";
import { experimentPage } from "./pages/experiment.js";
import { experimentsPage } from "./pages/experiments.js";
import { signInPage } from "./pages/sign-in.js";
import { poll } from "./polling.js";
import { currentRoute, link } from "./route.js";
import { Shell } from "./shell.js";
import { Refusal, source } from "./source.js";
import { followTheme } from "./theme.js";

const TITLES = { 400: "This cannot be shown", 403: "You may not read this", 404: "Not found" };

followTheme();
const shell = new Shell();
let visit = null;

function route() {
  return source.live ? currentRoute() : { ...currentRoute(), name: source.nameAt(currentRoute()) };
}

const isComparison = ({ name, view }) => !name && (view.has("compare") || !source.live);

/** Differs when another page is meant, and not only another view of this one. */
const pageAddress = (place) => link(place, "", isComparison(place) ? place.view : "");

/** A page has an `element`, a `refresh` that returns the server's time, and perhaps a `navigated`. */
function enter() {
  visit?.leaving.abort();
  const [place, leaving] = [route(), new AbortController()];
  const firstPage = isComparison(place) ? comparisonPage : experimentsPage;
  const page = (place.name ? experimentPage : firstPage)(place, leaving.signal);
  visit = { address: pageAddress(place), leaving, page };
  shell.enter(place);

  async function refresh() {
    const now = await page.refresh();
    if (leaving.signal.aborted) return;
    shell.show(page.element);
    shell.current(now);
    page.navigated?.(route());
  }

  function failed(error) {
    if (!(error instanceof Refusal)) console.error(error);
    if (error.status === 401) {
      leaving.abort();
      const complaint = source.token && error.message;
      source.token = "";
      shell.enter({});
      signInPage(shell, error.asksFor, complaint, enter);
    } else if (page.element.isConnected && !TITLES[error.status]) {
      shell.stale(error.message);
    } else {
      page.navigated?.({ trial: "" });
      shell.stale("");
      showFailure(error, place);
    }
  }

  poll(leaving.signal, refresh, failed);
}

function showFailure(error, place) {
  const wayOut = source.live && (place.name || isComparison(place)) && h("a", { href: "#/" }, "All experiments");
  const failure = notice(TITLES[error.status] ?? "Nothing can be shown now", error.message, wayOut);
  failure.setAttribute("role", "alert");
  if (!shell.main.firstChild.isEqualNode(failure)) shell.show(failure);
}

/** Takes the token from the link that the dashboard printed, and out of the address bar. */
function signedInByLink() {
  const token = source.live && /^#token=([\w-]+)$/.exec(location.hash)?.[1];
  if (!token) return false;
  source.token = token;
  history.replaceState(null, "", location.pathname + location.search);
  return true;
}

addEventListener("hashchange", () => {
  if (signedInByLink() || pageAddress(route()) !== visit.address) enter();
  else if (visit.page.element.isConnected) visit.page.navigated?.(route());
});
signedInByLink();
enter();
