// Where answers come from: the server, or the report that this page is.

const TOKEN = "tunery-token";
const PATIENCE_MS = 120_000;

export class Refusal extends Error {
  constructor(message, status = 0, { asksFor = "", field = "" } = {}) {
    super(message);
    this.status = status;
    this.asksFor = asksFor;
    this.field = field;
  }
}

class Server {
  live = true;

  get token() {
    return sessionStorage.getItem(TOKEN) ?? "";
  }

  set token(token) {
    sessionStorage.setItem(TOKEN, token);
  }

  async #ask(question, query, body) {
    const headers = this.token ? { Authorization: `Bearer ${this.token}` } : {};
    const post = body && {
      method: "POST",
      headers: { ...headers, "Content-Type": "application/json" },
      body: JSON.stringify(body),
    };
    let response, text;
    try {
      const signal = AbortSignal.timeout(PATIENCE_MS);
      response = await fetch(`api/${question}?${new URLSearchParams(query)}`, { headers, signal, ...post });
      text = await response.text();
    } catch {
      throw new Refusal("the dashboard's server does not answer");
    }
    if (!response.headers.get("Content-Type")?.startsWith("application/json")) {
      throw new Refusal(`the server answered with the status ${response.status}, and not with data`);
    }
    const answer = JSON.parse(text);
    if (!response.ok) throw new Refusal(answer.error, response.status, answer);
    return answer;
  }

  experiments() {
    return this.#ask("experiments", {});
  }

  experiment({ namespace, name }, cursor) {
    return this.#ask("experiment", { namespace, name, cursor });
  }

  importance({ namespace, name }, metric) {
    return this.#ask("importance", { namespace, name, metric });
  }

  compare({ namespace }, names) {
    return this.#ask("comparison", [["namespace", namespace], ...names.map((name) => ["name", name])]);
  }

  trial({ namespace }, trial) {
    return this.#ask("trial", { namespace, trial });
  }

  /** The operations that the viewer may use; `offers` is null if the server only reads. */
  offers({ namespace, name }, trial) {
    return this.#ask("offers", { namespace, name, trial });
  }

  steer({ namespace, name }, trial, operation, values) {
    return this.#ask("steer", { namespace, name, trial }, { operation, values });
  }

  hasDetails() {
    return true;
  }

  curves({ namespace }, trials, metric) {
    const query = [["namespace", namespace], ["metric", metric], ...trials.map((name) => ["trial", name])];
    return this.#ask("curves", query);
  }
}

class Report {
  live = false;
  token = "";

  constructor(content) {
    const reports = content.reports ?? [content];
    /** Of a report of several experiments. */
    this.comparison = content.comparison;
    this.reports = new Map(reports.map((each) => [each.experiment.experiment.name, each]));
    this.details = new Map(reports.flatMap((each) => each.trials));
    this.now = reports[0].experiment.now;
  }

  /** The experiment that an address leads to; empty for the comparison. */
  nameAt({ name }) {
    if (this.reports.has(name)) return name;
    return this.comparison ? "" : this.reports.keys().next().value;
  }

  async experiment({ name }) {
    return this.reports.get(name).experiment;
  }

  async importance({ name }, metric) {
    const shares = new Map(this.reports.get(name).importance);
    return shares.get(metric) ?? { error: "a report has importances for the objectives only" };
  }

  async compare() {
    return { ...this.comparison, now: this.now };
  }

  async trial(_, trial) {
    return this.details.get(trial);
  }

  hasDetails(trial) {
    return this.details.has(trial);
  }

  async curves(_, trials, metric) {
    return { curves: trials.map((name) => [name, new Map(this.details.get(name).curves).get(metric) ?? []]) };
  }
}

const embedded = document.getElementById("report");

export const source = embedded ? new Report(JSON.parse(embedded.textContent)) : new Server();
