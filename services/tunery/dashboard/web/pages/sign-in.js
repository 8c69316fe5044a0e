// Asks for a token. It is kept for this tab alone, and sent as a header: never in a cookie or a query.

import { h } from "../dom.js";
import { source } from "../source.js";

function signInHint(asksFor) {
  if (asksFor === "kubernetes") {
    return [
      "Paste your Kubernetes token. You will see the namespaces whose experiments it may read. ",
      "For a service account, get one with ",
      h("code", {}, "kubectl create token NAME -n NAMESPACE"),
      ".",
    ];
  }
  return "Open the link that this dashboard printed when it started, or paste its token.";
}

export function signInPage(shell, asksFor, complaint, done) {
  const input = h("input", {
    type: "password",
    id: "token",
    required: true,
    autocomplete: "off",
    pattern: "\\s*[!-~]+\\s*",
    title: "A token is one word of ASCII letters, digits and signs",
  });

  function submit(event) {
    event.preventDefault();
    source.token = input.value.trim();
    done();
  }

  shell.show(
    h("form.card.sign-in", { onsubmit: submit },
      h("h1", {}, "Sign in"),
      h("p.quiet", {}, signInHint(asksFor)),
      h("label", { for: "token" }, "Token"),
      input,
      complaint && h("p.complaint", { role: "alert" }, `Not signed in: ${complaint}.`),
      h("button.primary", {}, "Sign in"),
    ),
  );
  input.focus();
}
