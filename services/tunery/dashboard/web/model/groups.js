// The groups of trials that can be shown alone: each state, and each thing that a trial may be marked as.

/** Besides its state and whether it is the best. */
export function marksOf({ front, finalists, experiment }, trial) {
  const marks = [];
  if (finalists.has(trial.name)) marks.push(experiment.confirmation.winner === trial.name ? "Confirmed" : "Finalist");
  if (front.has(trial.name)) marks.push("Front");
  if (trial.infeasible) marks.push("Infeasible");
  if (trial.diverged) marks.push("Diverged");
  if (trial.partial) marks.push("Partial");
  return trial.counts ? marks : [...marks, ...trial.marks];
}

/** The confirmed winner is one of the finalists. */
export const groupsOf = (search, trial) =>
  [trial.state, ...marksOf(search, trial).map((mark) => (mark === "Confirmed" ? "Finalist" : mark))];
