// What is typed into Find: filters such as lr<0.001, and words. All must hold.

import { any } from "./exact.js";
import { BadFilter, filterOf, isFilter } from "./filters.js";

/** Spaces part the terms, except within quotes and around a comparison. */
function termsOf(text) {
  const terms = text.match(/(?:"[^"]*"|'[^']*'|\s*(?:[<>=]=?|!=)\s*|\S)+/g) ?? [];
  return terms.map((term) => term.trim().replace(/"([^"]*)"|'([^']*)'/g, "$1$2")).filter(Boolean);
}

/** Whether a whole value is the word, as it was written or as the table shows it. */
function wholeValue(search, word) {
  const [columns, number] = [[...search.parameters, ...search.reported], any(word)];
  if (Number.isNaN(number)) {
    const isWord = (text) => text?.length === word.length && text.toLowerCase() === word;
    return (trial) => trial.parameters.some(isWord) || trial.metrics.some(isWord);
  }
  // Only a value that is near can be rounded to it, and rounding them all would be slow.
  const isNear = (value) => value === number || Math.abs(value - number) <= Math.abs(number) * 1e-3;
  const shows = (column, trial) => column.number(trial) === number || any(column.brief(trial)) === number;
  return (trial) =>
    trial.number === number ||
    trial.bestStep === number ||
    columns.some((column) => isNear(column.number(trial)) && shows(column, trial));
}

/** A word that is a whole value finds only that, so that adam does not find adamw. Another may be part of any text. */
function wordTest(search, word) {
  const isWhole = wholeValue(search, word);
  if (search.trials.some(isWhole)) return isWhole;
  if (search.parameters.some(({ scale }) => scale.names?.some((name) => name.toLowerCase() === word))) return isWhole;
  return (trial) => {
    trial.words ||= [trial.name, trial.note, ...trial.parameters, ...trial.metrics].join("\n").toLowerCase();
    return trial.words.includes(word);
  };
}

/** The `tests` of a trial, and the `faults` of the terms that are left out. */
export function findTests(search, text) {
  const [tests, faults] = [[], []];
  for (const term of termsOf(text)) {
    try {
      tests.push(isFilter(term) ? filterOf(search, term) : wordTest(search, term.toLowerCase()));
    } catch (error) {
      if (!(error instanceof BadFilter)) throw error;
      faults.push(`The filter ${term} is ignored: ${error.message}.`);
    }
  }
  return { tests, faults };
}
