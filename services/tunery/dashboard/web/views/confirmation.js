// What the repeats of the best trials say, as `tunery confirm` prints it.

import { fill, h } from "../dom.js";
import { card } from "./card.js";
import { sideBySide } from "./side-by-side.js";

export function confirmationView(page) {
  const body = h("div");
  const { element } = card("confirmation", "Finalists", body);

  function update({ search }) {
    const { confirmation } = search.experiment;
    element.hidden = !confirmation;
    if (!confirmation) return;
    const rows = confirmation.finalists.map(([name, ...cells]) => [h("a", { href: page.link(name) }, name), ...cells]);
    fill(body,
      h("p", {}, confirmation.conclusion),
      sideBySide(["Repeats", `Mean ${search.objectives[0].name}`, "95% interval", ""], rows, "Trial"),
    );
  }

  return { element, update };
}
