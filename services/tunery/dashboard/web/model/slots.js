// Which slot each trial ran in, and when. Times are known only to the second, and slots are not recorded.

/**
 * A trial that starts in the second in which another ends may have run beside it. So it gets a slot of its own
 * while there is one, and otherwise that which has been free for longest.
 */
function assigned(trials, parallel, now) {
  const [slots, freeAt, turns] = [[], [], []];
  trials.forEach((trial, turn) => {
    let slot = freeAt.findIndex((time) => time < trial.start);
    if (slot < 0 && slots.length >= parallel) {
      freeAt.forEach((time, at) => time <= trial.start && (slot < 0 || turns[at] < turns[slot]) && (slot = at));
    }
    if (slot < 0) slot = slots.push([]) - 1;
    slots[slot].push(trial);
    [freeAt[slot], turns[slot]] = [trial.end ?? Math.max(now, trial.start), turn];
  });
  return slots;
}

/**
 * Takes trials that have started, and gives each a `{slot, from, to}`. The trials of a slot that were there in
 * one second share it evenly, so that none hides another.
 */
export function spansOf(trials, parallel, now) {
  const ends = (trial) => [trial.start, Math.max(trial.end ?? now, trial.start)].map(Math.floor);
  const ordered = trials.toSorted((one, other) => one.start - other.start || (one.end ?? now) - (other.end ?? now));
  const [spans, slots] = [new Map(), assigned(ordered, parallel, now)];
  slots.forEach((own, slot) => {
    const present = new Map();
    const join = (second) => present.set(second, (present.get(second) ?? 0) + 1).get(second);
    const places = own.map((trial) => {
      const [start, end] = ends(trial);
      const first = join(start);
      return [start, first - 1, end, end === start ? first : join(end)];
    });
    places.forEach(([start, before, end, upTo], at) => {
      spans.set(own[at], { slot, from: start + before / present.get(start), to: end + upTo / present.get(end) });
    });
  });
  return { spans, slotCount: slots.length };
}
