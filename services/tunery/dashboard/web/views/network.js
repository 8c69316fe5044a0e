// A trial's network: its nodes from top to bottom, with an arc for each input that skips some.

import { h, svg } from "../dom.js";
import { shortened } from "../format.js";

const [WIDTH, HEIGHT, ROW, BULGE] = [270, 38, 58, 120];

function edge(from, to, longest) {
  if (to === from + 1) return svg("path", { d: `M${WIDTH / 2} ${from * ROW + HEIGHT}V${to * ROW}m-4-6 4 6 4-6` });
  const [start, end] = [from * ROW + HEIGHT * 0.7, to * ROW + HEIGHT * 0.3];
  const reach = WIDTH + 20 + (BULGE * (to - from)) / Math.max(longest, 4);
  const d = `M${WIDTH} ${start}C${reach} ${start} ${reach} ${end} ${WIDTH} ${end}m7-4-7 4 7 4`;
  return svg("path", { class: "skip", d });
}

function box({ label, detail }, at) {
  return svg("g", { transform: `translate(0 ${at * ROW})` },
    svg("title", {}, `${label} ${detail}`),
    svg("rect", { width: WIDTH, height: HEIGHT, rx: 7 }),
    svg("text", { x: WIDTH / 2, y: detail ? 16 : 23.5 }, shortened(label, 34)),
    detail && svg("text", { class: "detail", x: WIDTH / 2, y: 30 }, shortened(detail, 44)),
  );
}

export function networkFigure({ title, nodes }) {
  const edges = nodes.flatMap(({ inputs }, to) => inputs.map((from) => [from, to]));
  const longest = Math.max(...edges.map(([from, to]) => to - from));
  const spoken = nodes.map(({ label, detail, inputs }, at) =>
    `${at}: ${label} ${detail}${inputs.length ? `, from ${inputs.join(" and ")}` : ""}`,
  );
  const viewBox = `-2 -2 ${WIDTH + BULGE + 4} ${(nodes.length - 1) * ROW + HEIGHT + 4}`;
  return h("figure.network", {},
    title && h("figcaption", {}, title),
    svg("svg", { viewBox, width: WIDTH + BULGE + 4, role: "img", "aria-label": spoken.join(". ") },
      edges.map(([from, to]) => edge(from, to, longest)),
      nodes.map(box),
    ),
  );
}
