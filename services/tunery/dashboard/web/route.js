// Where the user is: #/, #/NAME or #/NAMESPACE/NAME. A query holds the view, and the trial that is open over it.

export function routeOf(hash) {
  const [, path, search] = /^#?\/?([^?]*)(.*)/s.exec(hash);
  const [name = "", namespace = ""] = path.split("/").filter(Boolean).reverse();
  const view = new URLSearchParams(search);
  const trial = view.get("trial") ?? "";
  view.delete("trial");
  return { namespace, name, trial, view };
}

export const currentRoute = () => routeOf(location.hash);

/** `view` is anything that URLSearchParams takes. */
export function link({ namespace, name }, trial = "", view = "") {
  const path = [namespace, name].filter(Boolean).map(encodeURIComponent).join("/");
  const query = new URLSearchParams(view);
  if (trial) query.set("trial", trial);
  return `#/${path}${query.size ? `?${query}` : ""}`;
}

export function comparisonLink(namespace, names) {
  return link({}, "", [...names.map((name) => ["compare", name]), ...(namespace ? [["namespace", namespace]] : [])]);
}

// A report in a frame would resolve a bare fragment against the address of the page around it.
const whole = (hash) => location.href.split("#")[0] + hash;

/** Changes the address without a step for Back. No page is told. */
export function replaceAddress(hash, state = history.state) {
  history.replaceState(state, "", whole(hash));
}

/** Changes the address, as a step for Back. Changes in a row with the same `gesture` are one step. No page is told. */
export function pushAddress(hash, gesture = null) {
  if (gesture && history.state?.gesture === gesture) replaceAddress(hash);
  else history.pushState({ gesture }, "", whole(hash));
}
