// The top of an experiment's page: what it is, how far it is, and its best trial.

import { fill, h, withCode } from "../dom.js";
import { bestOf, brief, count, counted, duration, elapsed, moment, percent } from "../format.js";
import { badge, progress, progressText } from "./states.js";

const MOST_PARAMETERS = 12;

function description({ objectives, constraints, algorithm, stopping, parallel, revision }) {
  const objectiveText = ({ type, metric, goal }) => `${type} ${metric}${goal == null ? "" : ` to ${goal}`}`;
  const parts = [
    objectives.map(objectiveText).join(", "),
    constraints.length && `with ${constraints.join(", ")}`,
    algorithm,
    stopping && `early stopping by ${stopping}`,
    parallel && `${parallel} at a time`,
    revision > 1 && `revision ${revision}`,
  ];
  return parts.filter(Boolean).join(" · ");
}

const tile = (label, value, ...more) =>
  h("div.card.tile", {}, h("div.label", {}, label), h("div.figure", {}, value), more);

function bestTile(page, { best, objectives, parameters, loading, experiment }) {
  const label = bestOf(objectives[0].name);
  if (!best && loading) return tile(label, brief(experiment.bestValue, experiment.bestNumber) || "–");
  if (!best) return tile(label, "–", h("div.quiet", {}, "No trial has a result that counts yet."));
  const shown = parameters.filter((column) => column.varies && column.text(best) != null);
  return tile(
    label,
    [
      h("span", { title: objectives[0].text(best) }, objectives[0].brief(best)),
      h("a", { href: page.link(best.name), "data-key": "best" }, best.name),
    ],
    h("div.labels", {},
      best.diverged && badge("Diverged"),
      experiment.confirmation?.winner === best.name && badge("Confirmed"),
      best.bestStep != null && h("span.quiet", {}, `at step ${best.bestStep}`),
      shown.slice(0, MOST_PARAMETERS).map((column) =>
        h("span.setting", { title: column.text(best) }, `${column.name} `, h("b", {}, column.brief(best))),
      ),
      shown.length > MOST_PARAMETERS && h("span.quiet", {}, `and ${shown.length - MOST_PARAMETERS} more`),
    ),
    experiment.gain && h("p.quiet.gain", {}, experiment.gain),
  );
}

/** Why it ended, and why it has more trials than its budget. */
function budgetNote({ trials, experiment }, ending) {
  const wished = (kind) => trials.filter((trial) => trial.wish === kind).length;
  const extras = [
    [wished("rerun"), "rerun"],
    [wished("enqueued"), "enqueued trial"],
    [wished("repeat"), "repeat"],
    [experiment.refunded, "superseded trial"],
  ].filter(([amount]) => amount && experiment.budget);
  const listed = new Intl.ListFormat("en").format(extras.map((extra) => counted(...extra)));
  return [ending, listed && `${listed} on top of the budget`].filter(Boolean).join("; ");
}

function savingsTile({ share, evaluations, seconds, stopped }) {
  const time = seconds >= 1 ? ` and ${duration(seconds)}` : "";
  return tile("Saved by early stopping", percent(share),
    h("div.quiet", { title: "Each stopped trial is taken to have needed what the median full trial did" },
      `about ${counted(evaluations, "evaluation")}${time}, by stopping ${counted(stopped, "trial")}`),
  );
}

export function summaryView(page) {
  const [heading, message, tiles] = [h("div.heading"), h("div", { role: "status" }), h("div.tiles")];

  function update({ search }) {
    const { experiment, now } = search;
    const { state, waiting, ending, inactiveStopping } = experiment;
    const problem = waiting || (state === "Failed" && ending);
    fill(heading, h("h1", {}, experiment.name), badge(state), h("p.quiet", {}, description(experiment)));
    fill(message,
      problem && h("p.why", { "data-state": waiting ? "Waiting" : state }, withCode(problem)),
      inactiveStopping && h("p.why", { "data-state": "Waiting" }, inactiveStopping),
      search.loading && h("p.why", { "data-state": "" }, `Loading trials: ${count(search.trials.length)} so far…`),
    );
    fill(tiles,
      bestTile(page, search),
      tile("Trials", progressText(experiment),
        h("div", {}, progress(experiment), h("p.quiet.budget", {}, withCode(budgetNote(search, !problem && ending)))),
      ),
      tile("Time", elapsed(experiment.clock, now) || "–",
        h("div.quiet", {}, experiment.start && `started ${moment(experiment.start)}`),
      ),
      search.savings && savingsTile(search.savings),
    );
  }

  return { element: h("div.summary", {}, heading, message, tiles), update, tick: update };
}
