// A scale turns a value into a unit, from 0 at one end of an axis to 1 at the other, and back.

import { duration, number } from "../format.js";

const FEWEST_TO_CLIP = 10;
const CLOCK_STEPS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200, 86400];

export const clamped = (value, low = 0, high = 1) => Math.min(Math.max(value, low), high);

function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * ([1, 2, 5].find((factor) => power * factor >= least) ?? 10);
}

function multiples(step, low, high) {
  const [first, last] = [Math.ceil(low / step - 1e-9), Math.floor(high / step + 1e-9)];
  return Array.from({ length: clamped(last - first + 1, 0, 100) || 0 }, (_, at) => (first + at) * step);
}

export class Scale {
  constructor(min, max, { log = false, whole = false } = {}) {
    Object.assign(this, { min, max, whole, log: log && min > 0 });
    [this.low, this.high] = [this.#warped(min), this.#warped(max)];
  }

  #warped(value) {
    return this.log ? Math.log10(Math.max(value, 0)) : value;
  }

  /** NaN stays NaN. A range of one value has it in the middle. */
  unit(value) {
    const offset = this.#warped(value) - this.low;
    return this.high > this.low ? offset / (this.high - this.low) : 0.5 + Math.sign(offset);
  }

  value(unit) {
    const warped = this.low + unit * (this.high - this.low);
    return this.log ? 10 ** warped : warped;
  }

  /** About `most` round values, as `{unit, label}`. */
  ticks(most) {
    const values = this.high > this.low ? this.roundValues(most) : [this.min];
    return values.map((value) => ({ unit: this.unit(value), label: this.label(value) }));
  }

  label(value) {
    return number(value, 9);
  }

  roundValues(most) {
    const decades = this.high - this.low;
    if (this.log && decades >= 0.8) {
      const exponents = multiples(Math.ceil(decades / most), Math.floor(this.low), this.high);
      const factors = decades * 2.2 <= most || decades < 2 ? [1, 2, 5] : [1];
      const values = exponents.flatMap((exponent) => factors.map((factor) => Number(`${factor}e${exponent}`)));
      return values.filter((value) => value >= this.min && value <= this.max);
    }
    const step = roundStep((this.max - this.min) / most);
    return multiples(this.whole ? Math.max(step, 1) : step, this.min, this.max);
  }

  describe(low, high) {
    const text = (value, round) => number(this.whole ? round(value) : value, 3);
    if (low === -Infinity) return `≤ ${text(high, Math.floor)}`;
    if (high === Infinity) return `≥ ${text(low, Math.ceil)}`;
    return `${text(low, Math.ceil)} to ${text(high, Math.floor)}`;
  }
}

/** Of seconds. */
export class Clock extends Scale {
  label(value) {
    return duration(value);
  }

  roundValues(most) {
    const least = this.max / most;
    return multiples(CLOCK_STEPS.find((step) => step >= least) ?? roundStep(least / 86400) * 86400, 0, this.max);
  }
}

/** A value is a name's place in the list. Each has an equal band of the axis. */
export class Categories {
  constructor(names) {
    this.names = names;
  }

  unit(place) {
    return (place + 0.5) / this.names.length;
  }

  value(unit) {
    return unit * this.names.length - 0.5;
  }

  ticks(most) {
    const stride = Math.ceil(this.names.length / (most * 2));
    return this.names.flatMap((label, at) => (at % stride ? [] : [{ unit: this.unit(at), label }]));
  }
}

/**
 * A scale that holds these finite values. With `clip`, an objective's type, it leaves out the few that are far worse
 * than the rest, such as a loss that diverged.
 */
export function fitted(values, { log = false, clip = "" } = {}) {
  const sorted = Float64Array.from(values).sort();
  if (!sorted.length) return new Scale(0, 1);
  const whole = sorted.every(Number.isInteger);
  const full = new Scale(sorted[0], sorted.at(-1), { log, whole });
  if (!clip || sorted.length < FEWEST_TO_CLIP) return full;
  if (clip === "maximize") sorted.reverse();
  const distance = (value) => Math.abs(full.unit(value) - full.unit(sorted[0]));
  const reach = 3 * distance(sorted[Math.floor((sorted.length - 1) * 0.85)]);
  const worst = reach ? sorted.findLast((value) => distance(value) <= reach) : sorted.at(-1);
  return new Scale(Math.min(sorted[0], worst), Math.max(sorted[0], worst), { log, whole });
}
