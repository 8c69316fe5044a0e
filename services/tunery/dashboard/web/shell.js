// What is around every page: where the user is, whether the page is current, and the theme's switch.

import { copyLinkButton } from "./copy-link.js";
import { fill, h, icon } from "./dom.js";
import { moment } from "./format.js";
import { source } from "./source.js";
import { switchTheme } from "./theme.js";

const SLIDERS = "M7 5v14M12 5v14M17 5v14M5 9h4M10 15h4M15 11h4";
const MOON = "M20 14.5A8 8 0 0 1 9.5 4 8 8 0 1 0 20 14.5Z";

export class Shell {
  main = h("main", { tabindex: -1 });
  #trail = h("nav.trail", { "aria-label": "Breadcrumbs" });
  #pulse = h("span.pulse");
  #errorBanner = h("div.error-banner", { role: "alert" });
  #signOut = h("button", { hidden: true, onclick: () => this.#forgetToken() }, "Sign out");

  constructor() {
    const brand = [h("span.logo", {}, icon(SLIDERS)), "Tunery"];
    const label = "Switch between the light and the dark theme";
    document.body.replaceChildren(
      h("header.bar", {},
        source.live || source.comparison ? h("a.brand", { href: "#/" }, brand) : h("span.brand", {}, brand),
        this.#trail,
        this.#pulse,
        copyLinkButton(),
        this.#signOut,
        h("button.round", { "aria-label": label, title: label, onclick: switchTheme }, icon(MOON)),
      ),
      this.#errorBanner,
      this.main,
    );
  }

  enter({ namespace, name }) {
    document.title = name ? `${name} · Tunery` : "Tunery";
    fill(this.#trail, [namespace, name].filter(Boolean).map((part) => h("span", {}, part)));
    fill(this.#pulse);
    fill(this.#errorBanner);
    this.#signOut.hidden = !source.token;
    this.main.replaceChildren(h("p.loading", { role: "status" }, "Loading…"));
    this.main.focus({ preventScroll: true });
  }

  /** Does nothing if the page shows that already. */
  show(element) {
    if (element.parentNode !== this.main) this.main.replaceChildren(element);
  }

  current(now) {
    this.#pulse.dataset.state = source.live ? "live" : "";
    fill(this.#pulse, source.live ? "Live" : `Report of ${moment(now)}`);
    fill(this.#errorBanner);
  }

  stale(message) {
    this.#pulse.dataset.state = "stale";
    fill(this.#pulse, "Not live");
    fill(this.#errorBanner, message && `This page is out of date: ${message}. Trying again…`);
  }

  #forgetToken() {
    source.token = "";
    location.reload();
  }
}
