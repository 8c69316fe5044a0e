// Copies the address of the current view. The token is never part of it.

import { fill, h, icon } from "./dom.js";
import { currentRoute, link } from "./route.js";
import { source } from "./source.js";

const CHAIN = "M10 14a4 4 0 0 0 5.7 0l3-3A4 4 0 0 0 13 5.3l-1 1M14 10a4 4 0 0 0-5.7 0l-3 3A4 4 0 0 0 11 18.7l1-1";
const NOTE_MS = 4000;

/** A page that came over plain HTTP has no clipboard API. Within a modal dialog, only its own text can be selected. */
function copied(text, parent) {
  const [field, focused] = [h("textarea.copied", { readonly: true }, text), document.activeElement];
  parent.append(field);
  field.select();
  const isDone = document.execCommand("copy");
  field.remove();
  focused?.focus({ preventScroll: true });
  return isDone;
}

export function copyLinkButton() {
  if (!source.live) return null;
  const note = h("span.copy-note", { role: "status" });
  const button = h("button", { "aria-label": "Copy link", title: "Copy a link to this view", onclick },
    icon(CHAIN),
    h("span", {}, "Copy link"),
  );
  const element = h("div.copy-link", {}, button, note);
  let timer = 0;

  function onclick() {
    const place = currentRoute();
    const hash = location.hash.startsWith("#token=") ? "" : link(place, place.trial, place.view);
    const address = location.origin + location.pathname + hash;
    if (!copied(address, element)) return void prompt("Copy this link. It does not hold the token.", address);
    fill(note, "Copied, without the token");
    clearTimeout(timer);
    timer = setTimeout(() => fill(note), NOTE_MS);
  }

  return element;
}
