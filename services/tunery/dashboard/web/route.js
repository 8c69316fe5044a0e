// Where the user is: #/, #/NAME or #/NAMESPACE/NAME, perhaps with ?trial=NAME.

export function currentRoute() {
  const [path, query] = location.hash.replace(/^#\/?/, "").split("?");
  const [name = "", namespace = ""] = path.split("/").filter(Boolean).reverse();
  return { namespace, name, trial: new URLSearchParams(query).get("trial") ?? "" };
}

export function link({ namespace, name }, trial = "") {
  const path = [namespace, name].filter(Boolean).map(encodeURIComponent).join("/");
  return `#/${path}${trial && `?${new URLSearchParams({ trial })}`}`;
}
