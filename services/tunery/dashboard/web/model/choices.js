// All that the user has chosen on an experiment's page, and its spelling in the address.

import { any } from "./exact.js";

export const MOST_SELECTED = 8;

export class Choices {
  constructor(view) {
    this.read(view);
  }

  /** Takes URLSearchParams. Whatever makes no sense there is left out. */
  read(view) {
    this.metric = view.get("metric") ?? "";
    /** The metrics that have a log scale. */
    this.logs = new Set(view.getAll("log"));
    this.clip = view.get("clip") !== "off";
    this.text = view.get("find") ?? "";
    /** States and marks, such as "Diverged". A trial in any of them passes; all do if there are none. */
    this.groups = new Set(view.getAll("only"));
    /** By a column's key: the lowest and the highest value that pass. */
    this.ranges = new Map();
    /** By a column's key: the categories that pass. */
    this.categories = new Map();
    for (const [name, value] of view) {
      const [, kind, key] = /^(min|max|is)\.(.+)/s.exec(name) ?? [];
      if (kind === "is") this.categories.set(key, new Set(view.getAll(name)));
      else if (kind && Number.isFinite(any(value))) {
        this.ranges.set(key, (this.ranges.get(key) ?? [-Infinity, Infinity]).with(Number(kind === "max"), any(value)));
      }
    }
    const direction = view.get("order") === "desc" ? -1 : 1;
    /** The table's column and direction. Without one, it is sorted by the metric. */
    this.sorting = view.get("sort") ? { key: view.get("sort"), direction } : null;
    this.page = Math.max(parseInt(view.get("page")) - 1 || 0, 0);
    /** The names of the trials that are compared. */
    this.selected = new Set(view.getAll("select").slice(0, MOST_SELECTED));
    /** The objectives on the Pareto front's axes. */
    this.axes = [view.get("across") ?? "", view.get("up") ?? ""];
  }

  get #filters() {
    const ends = (key, range) =>
      ["min", "max"].map((end, at) => Number.isFinite(range[at]) && [`${end}.${key}`, range[at]]);
    return [
      this.text && ["find", this.text],
      ...[...this.groups].map((group) => ["only", group]),
      ...[...this.ranges].flatMap(([key, range]) => ends(key, range)),
      ...[...this.categories].flatMap(([key, names]) => [...names].map((name) => [`is.${key}`, name])),
    ].filter(Boolean);
  }

  /** Differs whenever the filters do, and is empty without any. */
  get filters() {
    return String(new URLSearchParams(this.#filters));
  }

  /** As the query of an address, without what is as by default. */
  get view() {
    return String(new URLSearchParams([
      ...this.#filters,
      this.metric && ["metric", this.metric],
      ...[...this.logs].map((metric) => ["log", metric]),
      !this.clip && ["clip", "off"],
      this.axes[0] && ["across", this.axes[0]],
      this.axes[1] && ["up", this.axes[1]],
      this.sorting && ["sort", this.sorting.key],
      this.sorting?.direction < 0 && ["order", "desc"],
      this.page && ["page", this.page + 1],
      ...[...this.selected].map((name) => ["select", name]),
    ].filter(Boolean)));
  }

  /** No names lets every category pass. */
  chooseCategories(key, names) {
    if (names.length) this.categories.set(key, new Set(names));
    else this.categories.delete(key);
  }

  clearFilters() {
    this.text = "";
    for (const each of [this.groups, this.ranges, this.categories]) each.clear();
  }
}

export const toggle = (set, item) => set.delete(item) || set.add(item);
