// Builds elements. A string is always a text node, so nothing that a user wrote can become markup.

// ECharts empties its element by assigning "" as markup. That is the only markup that the browser will take.
globalThis.trustedTypes?.createPolicy("default", { createHTML: (text) => (text === "" ? "" : null) });

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") setStyle(element, value);
    else if (name.startsWith("aria-") && value != null) element.setAttribute(name, value);
    else if (value != null && value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...present(children));
  return element;
}

/** `h("a.big.quiet", {href, onclick}, ...children)`. Children may be nested, and empty ones are left out. */
export function h(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = build(document.createElement(tag), attributes, children);
  if (classes.length) element.classList.add(...classes);
  return element;
}

export function svg(tag, attributes = {}, ...children) {
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

export function setStyle(element, properties) {
  for (const [name, value] of Object.entries(properties)) element.style.setProperty(name, value);
}

/**
 * Sets an element's children, but keeps those that would look the same, with their listeners, so that a live
 * page does not lose what the user selected. The focus passes to the element with the same `data-key`.
 */
export function fill(parent, ...children) {
  const focused = parent.contains(document.activeElement) && document.activeElement.dataset.key;
  const nodes = present(children).map((child) => (child instanceof Node ? child : new Text(child)));
  const old = [...parent.childNodes];
  for (const surplus of old.slice(nodes.length)) surplus.remove();
  nodes.forEach((node, at) => {
    if (!old[at]) parent.append(node);
    else if (!old[at].isEqualNode(node)) old[at].replaceWith(node);
  });
  if (focused && !parent.contains(document.activeElement)) {
    parent.querySelector(`[data-key="${CSS.escape(focused)}"]`)?.focus({ preventScroll: true });
  }
}

/** Gives a `select` these names as its options, and leaves it alone if it has them. */
export function offer(select, names, chosen) {
  fill(select, names.map((name) => h("option", { value: name }, name)));
  select.value = chosen;
}

/** A message of the server's, with what it puts in backquotes as code. */
export const withCode = (text) => text.split(/`([^`]+)`/).map((part, at) => (at % 2 ? h("code", {}, part) : part));

export function icon(path) {
  return svg("svg", { class: "icon", viewBox: "0 0 24 24", "aria-hidden": true }, svg("path", { d: path }));
}

/** The placeholder for a whole page or table that has nothing to show. */
export function notice(title, ...lines) {
  return h("div.notice", {}, h("h2", {}, title), present(lines).map((line) => h("p", {}, line)));
}
