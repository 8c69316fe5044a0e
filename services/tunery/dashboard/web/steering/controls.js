// The buttons that steer an experiment or one of its trials. The server says which there are.

import { fill, h, withCode } from "../dom.js";
import { poll } from "../polling.js";
import { source } from "../source.js";
import { ask } from "./form.js";

/** A button that takes another's place gets its focus. */
const KEYS = { resume: "pause", include: "exclude" };

/** It keeps itself current until the signal is aborted, and stays hidden while there is nothing to offer. */
export function steeringControls(place, signal, trial = "") {
  const [buttons, outcome] = [h("div.labels"), h("p", { role: "status", tabindex: -1 })];
  const label = trial ? "Steer this trial" : "Steer this experiment";
  const element = h("div.steering", { role: "group", "aria-label": label, hidden: true }, buttons, outcome);
  let [offers, busy, asked, answered] = [[], false, 0, 0];

  function draw() {
    const hadFocus = buttons.contains(document.activeElement);
    fill(buttons, offers.map(({ operation, label }) =>
      h("button", { "data-key": KEYS[operation] ?? operation, onclick: () => chosen(operation) }, label),
    ));
    element.hidden = !offers.length && !outcome.textContent;
    if (hadFocus) keepFocus();
  }

  /** For when the button that had it is gone. */
  function keepFocus() {
    if (document.activeElement === document.body) outcome.focus({ preventScroll: true });
  }

  async function refresh() {
    const turn = ++asked;
    const answer = await source.offers(place, trial);
    if (!answer.offers) return true;
    if (turn > answered) [offers, answered] = [answer.offers, turn];
    draw();
  }

  function say(text, failed = false) {
    outcome.className = failed ? "complaint" : "quiet";
    fill(outcome, withCode(text));
  }

  async function chosen(operation) {
    if (busy) return;
    busy = true;
    const offer = offers.find((each) => each.operation === operation);
    const send = async (values) => (await source.steer(place, trial, operation, values)).answer;
    say(offer.question ? "" : "Working…");
    const [text, failed] = await (offer.question ? ask(offer, send, signal) : send([]))
      .then((answer) => [answer, false], (error) => [error.message, true]);
    if (text) await refresh().catch(() => {});
    busy = false;
    say(text, failed);
    draw();
    keepFocus();
  }

  // An answer is about the last thing that the user did, and goes with the next.
  document.addEventListener("click", ({ target }) => {
    if (!busy && outcome.textContent && target.closest("a, button, input, select, tr")) say("");
  }, { signal, capture: true });

  // The page itself says when the server cannot be reached.
  if (source.live) poll(signal, refresh, () => {});
  return element;
}
