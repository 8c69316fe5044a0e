// How much each parameter matters. The server works it out, from all trials whatever the filters.

import { drawnWhenSeen } from "../charts/lazy.js";
import { fill, h } from "../dom.js";
import { capitalised, percent } from "../format.js";
import { source } from "../source.js";
import { card } from "./card.js";

const sentence = (text) => h("p.lack", {}, `${capitalised(text)}.`);

function bars({ error, shares, basis }, metric) {
  if (error) return sentence(error);
  if (!shares.some(([, share]) => share)) return sentence(`no parameter makes a difference to ${metric}`);
  const bar = (share) => h("i", { style: { width: `${(share / shares[0][1]) * 100}%` } });
  return [
    h("dl.shares", { tabindex: shares.length > 9 ? 0 : null },
      shares.map(([name, share]) => [
        h("dt", {}, name),
        h("dd", {}, h("span", {}, bar(share)), h("b", {}, percent(share))),
      ]),
    ),
    h("p.footnote", {}, basis),
  ];
}

export function importanceView(page) {
  const body = h("div.importance");
  const { element } = card("importance", "Importance", body);
  let [viewState, answered, asking] = [null, {}, false];

  async function ask() {
    const [metric, { cursor, now }] = [viewState.metric.name, viewState.search];
    const holds = answered.current ? answered.cursor === cursor : answered.now === now;
    if (asking || (answered.metric === metric && holds)) return;
    const lack = viewState.search.loading ? "Loading…" : viewState.lack;
    if (lack) {
      answered = {};
      return fill(body, h("p.lack", {}, lack));
    }
    if (answered.metric !== metric) fill(body, h("p.lack", {}, "Working it out…"));
    asking = true;
    try {
      const answer = await source.importance(page.place, metric);
      fill(body, bars(answer, metric));
      answered = { metric, cursor, now, current: answer.current };
      askWhenSeen();
    } catch (error) {
      fill(body, sentence(`importance cannot be read: ${error.message}`));
      answered = { metric, now };
    }
    asking = false;
  }

  const askWhenSeen = drawnWhenSeen(element, page.signal, ask);

  function update(next) {
    viewState = next;
    askWhenSeen();
  }

  return { element, update, tick: update };
}
