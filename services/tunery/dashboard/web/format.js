// Numbers and times as text.

const SHORT = 8;

export function number(value, digits = 5) {
  const size = Math.abs(value);
  if (size && (size < 1e-3 || size >= 1e7)) {
    return Number(value.toPrecision(Math.max(digits - 1, 1))).toExponential().replace("e+", "e");
  }
  return String(size >= 10 ** digits ? Math.round(value) : Number(value.toPrecision(digits)));
}

/** A value as it was reported, unless it is a long number. `value` is the server's reading of the text. */
export function brief(text, value) {
  return Number.isFinite(value) && text.length > SHORT ? number(value) : (text ?? "");
}

export const count = (value) => value.toLocaleString("en");

export const counted = (value, noun) => `${count(value)} ${noun}${value === 1 ? "" : "s"}`;

export const bestOf = (metric) => (/^best/i.test(metric) ? metric : `Best ${metric}`);

export const percent = (share) => `${Math.round(share * 100)}%`;

/** Keeps both ends, since long names often differ only in their last letters. */
export function shortened(text, most) {
  const tail = Math.floor((most - 1) / 2);
  return text.length > most ? `${text.slice(0, most - 1 - tail)}…${text.slice(-tail)}` : text;
}

export function duration(seconds) {
  const whole = Math.max(Math.round(seconds), 0);
  const [days, hours] = [Math.floor(whole / 86400), Math.floor(whole / 3600) % 24];
  const parts = [[days, "d"], [hours, "h"], [Math.floor(whole / 60) % 60, "m"], [whole % 60, "s"]];
  const first = parts.findIndex(([amount]) => amount);
  const shown = first < 0 ? [[0, "s"]] : parts.slice(first, first + 2).filter(([amount]) => amount);
  return shown.map((part) => part.join("")).join(" ");
}

/** Of anything with a `start` and perhaps an `end`; empty before it has started. */
export const elapsed = ({ start, end }, now) => (start ? duration((end ?? now) - start) : "");

export function moment(seconds) {
  if (!seconds) return "";
  return new Date(seconds * 1000).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
}
