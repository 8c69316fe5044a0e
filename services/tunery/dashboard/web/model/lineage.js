// Which trial comes from which: under PBT from a parent's checkpoint, and under Hyperband from the rung below.

/** Each trial's place on Hyperband's rungs. A point's bracket is the resource with which it began. */
function promotions(trials, resource) {
  const [parents, brackets, points] = [new Map(), new Map(), new Map()];
  const isOnLadder = ({ marks }) => !marks.includes("Repeat") && !marks.includes("Replaced");
  const placed = trials.filter((trial) => isOnLadder(trial) && !Number.isNaN(resource.number(trial)));
  for (const trial of placed.sort((one, other) => resource.number(one) - resource.number(other))) {
    const below = points.get(trial.point);
    const parent = below && resource.number(below) === resource.number(trial) ? parents.get(below) : below;
    if (parent) parents.set(trial, parent);
    brackets.set(trial, below ? brackets.get(below) : resource.number(trial));
    points.set(trial.point, trial);
  }
  return { parents, brackets };
}

export class Lineage {
  /** Each trial's parent, if it has one. */
  parents = new Map();
  /** Under Hyperband, the resource with which each trial's point began. */
  brackets = new Map();

  constructor({ trials, byName, parameters, experiment }) {
    /** Hyperband's column. */
    this.resource = parameters.find((column) => column.name === experiment.resource);
    this.inherits = experiment.inherits;
    if (this.resource) Object.assign(this, promotions(trials, this.resource));
    else if (this.inherits) {
      for (const trial of trials) if (byName.has(trial.parent)) this.parents.set(trial, byName.get(trial.parent));
    }
  }

  /** The oldest first, and the trial itself last. Empty for no trial. */
  ancestry(trial) {
    const line = new Set();
    for (let each = trial; each && !line.has(each); each = this.parents.get(each)) line.add(each);
    return [...line].reverse();
  }
}
