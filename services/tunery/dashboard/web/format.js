// Numbers and times as text.

const SHORT = 8;

export function number(value, digits = 5) {
  const size = Math.abs(value);
  if (size && (size < 1e-3 || size >= 1e7)) {
    return Number(value.toPrecision(Math.max(digits - 1, 1))).toExponential().replace("e+", "e");
  }
  return String(size >= 10 ** digits ? Math.round(value) : Number(value.toPrecision(digits)));
}

/** A value as it was reported, unless it is a long number. `value` is the number that it spells. */
export function brief(text, value) {
  return Number.isFinite(value) && text.length > SHORT ? number(value) : (text ?? "");
}

/** A number with all of its digits, and an exponent in place of a long run of zeros. */
export const withExponent = (text) => (/^-?0\.0000\d{3,}$/.test(text) ? Number(text).toExponential() : text);

export const capitalised = (text) => text[0].toUpperCase() + text.slice(1);

export const count = (value) => value.toLocaleString("en");

export const counted = (value, noun) => `${count(value)} ${noun}${value === 1 ? "" : "s"}`;

export const bestOf = (metric) => (/^best/i.test(metric) ? metric : `Best ${metric}`);

export const percent = (share) => `${Math.round(share * 100)}%`;

/** Keeps both ends, since long names often differ only in their last letters. */
export function shortened(text, most) {
  const tail = Math.floor((most - 1) / 2);
  return text.length > most ? `${text.slice(0, most - 1 - tail)}…${text.slice(-tail)}` : text;
}

/** So many letters of a name, among them the one at `place`. */
function around(name, place, most) {
  if (name.length <= most) return name;
  if (place < most - 1) return `${name.slice(0, most - 1)}…`;
  const head = Math.floor((most - 2) / 3);
  const [room, start] = [most - head - 1, `${name.slice(0, head)}…`];
  const from = Math.min(place - Math.floor((room - 2) / 2), name.length - room);
  return start + (from + room < name.length ? `${name.slice(from, from + room - 1)}…` : name.slice(from));
}

/** The names in at most so many letters, and no two alike: each keeps the part that tells it from the nearest. */
export function distinct(names, most) {
  if (names.every((name) => name.length <= most)) return names;
  const shared = (one, other = "") => {
    let length = 0;
    while (length < one.length && one[length] === other[length]) length += 1;
    return length;
  };
  const nearest = (name, at, all) => [name, Math.max(shared(name, all[at - 1]), shared(name, all[at + 1]))];
  const places = new Map(names.toSorted().map(nearest));
  const labels = names.map((name) => around(name, places.get(name), most));
  const sizes = Map.groupBy(labels, (label) => label);
  const numbered = (label, at) => `${label.slice(0, Math.max(most - String(at + 1).length - 1, 1))}#${at + 1}`;
  return labels.map((label, at) => (sizes.get(label).length > 1 ? numbered(label, at) : label));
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
