// All experiments, the newest first.

import { fill, h, notice } from "../dom.js";
import { brief, count, elapsed, moment } from "../format.js";
import { toggle } from "../model/choices.js";
import { comparisonLink, link, replaceAddress } from "../route.js";
import { source } from "../source.js";
import { badge, progress, progressText } from "../views/states.js";

const MOST_ROWS = 500;

const idOf = ({ namespace, name }) => (namespace ? `${namespace}/${name}` : name);

function row(experiment, { cluster, now }, tick) {
  const { name, namespace, objectives, bestValue, bestNumber } = experiment;
  return h("tr", {},
    h("td.tick-box", {}, tick),
    h("th", { scope: "row" },
      h("a", { href: link(experiment), "data-key": link(experiment) }, name),
      experiment.waiting && h("div.status-note", {}, experiment.waiting),
    ),
    cluster && h("td", {}, namespace),
    h("td", {}, badge(experiment.state)),
    h("td", {}, h("div.trial-counts", {}, progress(experiment), progressText(experiment))),
    h("td", {}, h("span.quiet", {}, `${objectives[0].metric} `), h("b", {}, brief(bestValue, bestNumber) || "–")),
    h("td", {}, experiment.algorithm),
    h("td", {}, moment(experiment.created)),
    h("td.number", {}, elapsed(experiment.clock, now)),
  );
}

function damagedRow({ name, message }) {
  return h("tr", {},
    h("td"),
    h("th", { scope: "row" }, name, h("div.status-note", {}, message)),
    h("td", { colspan: 6 }, badge("Damaged")),
  );
}

function nothingYet(cluster) {
  const command = h("code", {}, `tunery run experiment.yaml${cluster ? " --kube" : ""}`);
  return notice(
    "No experiments yet",
    ["Write one with ", h("code", {}, "tunery init"), " and start it with ", command, ". It will appear here."],
    cluster
      ? "Only namespaces in which you may list experiments are shown."
      : ["Experiments that ran in another folder need ", h("code", {}, "tunery dashboard --home DIR"), "."],
  );
}

function compareControl(ticked) {
  const hint = (text) => h("span.quiet", {}, text);
  if (ticked.length < 2) return hint(ticked.length ? "Tick another to compare" : "Tick experiments to compare them");
  const [{ namespace }] = ticked;
  if (ticked.some((each) => each.namespace !== namespace)) return hint("Only those of one namespace can be compared");
  const href = comparisonLink(namespace, ticked.map((each) => each.name));
  return h("a.action", { href }, `Compare ${ticked.length} experiments`);
}

export function experimentsPage() {
  const search = h("input", { type: "search", placeholder: "Find", "aria-label": "Find", oninput: changed });
  const [head, body, foot, compare] = [h("tr"), h("tbody"), h("div"), h("div")];
  const table = h("table", {}, h("thead", {}, head), body);
  let [answer, selected] = [null, new Set()];

  function changed() {
    const view = [...(search.value ? [["find", search.value]] : []), ...[...selected].map((id) => ["select", id])];
    replaceAddress(link({}, "", view));
    draw();
  }

  function navigated({ view }) {
    if (!view) return;
    if (search.value !== (view.get("find") ?? "")) search.value = view.get("find") ?? "";
    selected = new Set(view.getAll("select"));
    draw();
  }

  function tick(experiment) {
    const id = idOf(experiment);
    const onchange = () => {
      toggle(selected, id);
      changed();
    };
    const checked = selected.has(id);
    return h("input", { type: "checkbox", checked, "aria-label": `Select ${id}`, "data-key": id, onchange });
  }

  function draw() {
    const wanted = search.value.trim().toLowerCase();
    const found = answer.experiments
      .filter((each) => `${link(each)} ${each.state} ${each.algorithm}`.toLowerCase().includes(wanted))
      .sort((one, other) => other.created - one.created);
    const damaged = (answer.damaged ?? []).filter((each) => `${each.name} damaged`.includes(wanted));
    const names = ["Name", answer.cluster && "Namespace", "State", "Trials", "Best", "Algorithm", "Created"];
    fill(head, h("td"), names.map((name) => name && h("th", {}, name)), h("th.number", {}, "Time"));
    fill(body, damaged.map(damagedRow), found.slice(0, MOST_ROWS).map((each) => row(each, answer, tick(each))));
    const ticked = [...selected].flatMap((id) => answer.experiments.find((each) => idOf(each) === id) ?? []);
    fill(compare, answer.experiments.length > 1 && compareControl(ticked));
    table.hidden = !found.length && !damaged.length;
    search.hidden = !answer.experiments.length && !answer.damaged?.length;
    if (search.hidden) fill(foot, nothingYet(answer.cluster));
    else if (table.hidden) fill(foot, notice("No experiment matches"));
    else fill(foot, found.length > MOST_ROWS && notice(`Search to see the other ${count(found.length - MOST_ROWS)}`));
  }

  return {
    element: h("div.page", {},
      h("div.heading.spread", {}, h("h1", {}, "Experiments"), h("div.filters.trailing", {}, compare, search)),
      h("section.card.flush", {}, h("div.scroller", {}, table), foot),
    ),
    async refresh() {
      answer = await source.experiments();
      return answer.now;
    },
    navigated,
  };
}
