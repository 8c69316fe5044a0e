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
  return [
    "If someone sent you this link, ask them for the token. If the dashboard is yours, the token is in the link ",
    "that it printed when it started. Paste the token or that whole link, and you will see the view that you opened.",
  ];
}

export function signInPage(shell, asksFor, complaint, done) {
  const input = h("input", {
    type: "password",
    id: "token",
    required: true,
    autocomplete: "off",
    pattern: "\\s*[!-~]+\\s*",
    title: "A token is one word of ASCII letters, digits and signs",
    oninput: () => input.setCustomValidity(""),
  });

  function submit(event) {
    event.preventDefault();
    const pasted = input.value.trim();
    const token = /^https?:\/\//i.test(pasted) ? pasted.split("#token=")[1] : pasted;
    if (!token) {
      input.setCustomValidity("This link holds no token. Ask its sender for the token.");
      return void input.reportValidity();
    }
    source.token = token;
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
