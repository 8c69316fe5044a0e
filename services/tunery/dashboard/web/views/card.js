// The frame of a view.

import { h } from "../dom.js";

/** `name` places it on the page. Its `title` and what is `beside` that may be filled later. */
export function card(name, titleText, ...content) {
  const [title, beside] = [h("h2", { id: `${name}-title` }, titleText), h("div.beside")];
  const attributes = { "data-view": name, "aria-labelledby": title.id };
  return { element: h("section.card", attributes, h("header", {}, title, beside), content), title, beside };
}
