// Numbers as they were written, so that neither a long seed nor 0.1 is rounded when they are compared.

const DECIMAL = /^\s*([-+]?)(?=\.?\d)(\d*)\.?(\d*)(?:e([-+]?\d+))?\s*$/i;
const INFINITE = /^\s*([-+]?)inf(?:inity)?\s*$/i;

/** The nearest double, which may be infinite. NaN for anything else, such as "0x10" or "". */
export function any(text) {
  if (DECIMAL.test(text)) return Number(text);
  return Number(`${INFINITE.exec(text)?.[1] ?? "?"}Infinity`);
}

/** NaN for what cannot be plotted, and for no text. */
export const finite = (text) => (DECIMAL.test(text) && Number.isFinite(Number(text)) ? Number(text) : NaN);

/** The sign; the power of ten of the first digit; and the digits without zeros at their ends. */
function parts(text) {
  const found = DECIMAL.exec(text);
  if (!found) return [Math.sign(any(text)), Infinity, ""];
  const [, sign, whole, fraction, exponent = 0] = found;
  const digits = (whole + fraction).replace(/^0+/, "");
  if (!digits) return [0, 0, ""];
  return [sign === "-" ? -1 : 1, digits.length - fraction.length + Number(exponent), digits.replace(/0+$/, "")];
}

const order = (one, other) => (one > other) - (one < other);

/** Gives a function from a text to -1, 0 or 1, as it is below, at or above this number; or to NaN if it is none. */
export function comparedWith(number) {
  const [rough, [sign, power, digits]] = [any(number), parts(number)];
  return (text) => {
    const value = any(text);
    if (value !== rough) return Math.sign(value - rough);
    const own = parts(text);
    return order(own[0], sign) || sign * (order(own[1], power) || order(own[2], digits));
  };
}
