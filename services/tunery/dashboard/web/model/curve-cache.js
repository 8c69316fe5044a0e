// The learning curves that a view has asked for. One is asked for again until its trial has ended.

import { source } from "../source.js";

export const MOST_AT_ONCE = 60; // The server's limit for one call.
export const MOST_KEPT = 2000;

export class CurveCache {
  /** By metric and trial: `{points, end, at}`, where `at` is the search's time when they were asked for. */
  #kept = new Map();
  #asking = false;
  #failure = null;

  /** `arrived` is called when there is more to draw. */
  constructor(place, arrived) {
    Object.assign(this, { place, arrived });
  }

  /** The `curves` that are known, by trial; the `failure` to read the others; and whether some are `loading`. */
  of(trials, metric, now) {
    const entry = (trial) => this.#kept.get(`${metric} ${trial.name}`);
    const isCurrent = (trial) => entry(trial)?.at === now || (trial.end && entry(trial)?.end === trial.end);
    const stale = trials.filter((trial) => source.hasDetails(trial.name) && !isCurrent(trial));
    const mayAsk = !this.#asking && this.#failure?.at !== now;
    if (stale.length && mayAsk) this.#ask(stale.slice(0, MOST_AT_ONCE), metric, now);
    return {
      curves: new Map(trials.map((trial) => [trial, entry(trial)?.points]).filter(([, points]) => points?.length)),
      failure: stale.length ? this.#failure?.message : "",
      loading: this.#asking && stale.some((trial) => !entry(trial)),
    };
  }

  /** Whether time alone may change what is drawn. */
  isWaiting({ experiment }) {
    return Boolean(this.#failure || experiment.counts.Running);
  }

  async #ask(trials, metric, at) {
    this.#asking = true;
    try {
      const answer = new Map((await source.curves(this.place, trials.map((trial) => trial.name), metric)).curves);
      for (const key of [...this.#kept.keys()].slice(0, -MOST_KEPT)) this.#kept.delete(key);
      for (const { name, end } of trials) {
        this.#kept.set(`${metric} ${name}`, { points: answer.get(name) ?? [], end, at });
      }
      this.#failure = null;
    } catch (error) {
      this.#failure = { message: `The curves cannot be read: ${error.message}.`, at };
    }
    this.#asking = false;
    this.arrived();
  }
}
