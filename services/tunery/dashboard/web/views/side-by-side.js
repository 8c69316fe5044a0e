// What a comparison of trials and one of experiments share: a colour for each, and a table with a column for each.

import { h } from "../dom.js";

const COLOURS = 8;
const DASHES = ["solid", "dashed", "dotted"];

export const seriesColour = (at) => `series-${at % COLOURS}`;

export const seriesDash = (at) => DASHES[Math.floor(at / COLOURS) % DASHES.length];

export const strokeKey = (name, colour, dash = "solid") =>
  h("span.key", {}, h("i.stroke", { style: { "border-top": `2.5px ${dash} var(--${colour})` } }), name);

export const seriesKey = (name, at) => strokeKey(name, seriesColour(at), seriesDash(at));

/** Each row is its label, and then its cells. */
export function sideBySide(heads, rows, corner = "") {
  return h("div.scroller", {}, h("table.compared", {},
    h("thead", {}, h("tr", {},
      h(corner ? "th" : "td", {}, corner),
      heads.map((head) => h("th", { scope: "col" }, head)),
    )),
    h("tbody", {}, rows.map(([label, ...cells]) =>
      h("tr", {}, h("th", { scope: "row" }, label), cells.map((cell) => h("td", {}, cell))))),
  ));
}
