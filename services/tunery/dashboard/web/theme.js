// Light or dark: as the system is, until the user chooses the other.

const KEY = "tunery-theme";
const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
const systemTheme = () => (systemIsDark.matches ? "dark" : "light");
const root = document.documentElement;

// A report that is shown in a sandboxed frame has no storage.
function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

function apply(theme) {
  root.dataset.theme = theme;
  dispatchEvent(new Event("themechange"));
}

export function followTheme() {
  const follow = () => apply(withStorage((storage) => storage.getItem(KEY)) ?? systemTheme());
  systemIsDark.addEventListener("change", follow);
  follow();
}

export function switchTheme() {
  const theme = root.dataset.theme === "dark" ? "light" : "dark";
  withStorage((storage) => (theme === systemTheme() ? storage.removeItem(KEY) : storage.setItem(KEY, theme)));
  apply(theme);
}

/** One of style/theme.css's colours, for a canvas. */
export const colour = (name) => getComputedStyle(root).getPropertyValue(`--${name}`).trim();
