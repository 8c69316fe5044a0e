// The dialog that asks before an operation, and shows a refusal beside the field that it is about.

import { fill, h, withCode } from "../dom.js";

function fieldView(field, at) {
  const { name, label, value, hint, blank, options, option_labels: optionLabels } = field;
  const id = `steering-field-${at}`;
  const attributes = { id, "aria-describedby": `${id}-about` };
  const input = options
    ? h("select", attributes, [blank, ...(optionLabels ?? options)].map((text) => h("option", {}, text || "(empty)")))
    : h("input", { ...attributes, value, placeholder: blank, autocomplete: "off", spellcheck: "false" });
  if (options) input.selectedIndex = options.indexOf(value) + 1;
  const complaint = h("p.complaint", { role: "alert" });
  return {
    ...field,
    input,
    complaint,
    element: h("div.field", {},
      h("label", { for: id }, label || name),
      input,
      h("div", { id: `${id}-about` }, complaint, hint && h("small", {}, hint)),
    ),
    read: () => (options ? (options[input.selectedIndex - 1] ?? null) : input.value.trim() || null),
  };
}

/** Gives the answer of `send`, or "" if the user cancels. It throws a refusal that comes after its closing. */
export function ask(offer, send, signal) {
  const fields = offer.fields.map(fieldView);
  const complaint = h("p.complaint", { role: "alert" });
  const cancel = h("button", { type: "button", autofocus: offer.destructive, onclick: () => dialog.close() }, "Cancel");
  const submit = h(`button.primary${offer.destructive ? ".destructive" : ""}`, {}, offer.label);
  const dialog = h("dialog.steering-form", { "aria-labelledby": "steering-question", "aria-describedby": "steering-effect" },
    h("form", { onsubmit },
      h("h2", { id: "steering-question" }, offer.question),
      h("p.quiet", { id: "steering-effect" }, offer.effect),
      fields.map((field) => field.element),
      complaint,
      h("footer", {}, cancel, submit),
    ),
  );
  let sending = null;

  function values() {
    // A limit that was left alone is not sent, so that it undoes nobody else's change.
    const sent = offer.operation === "budget" ? fields.filter((field) => field.read() !== field.value) : fields;
    return sent.map((field) => [field.name, field.read()]);
  }

  function refused(error) {
    const field = fields.find(({ name }) => name === error.field);
    fill(field?.complaint ?? complaint, withCode(error.message));
    field?.input.setAttribute("aria-invalid", "true");
    field?.input.focus();
  }

  function setBusy(busy) {
    submit.setAttribute("aria-disabled", busy);
    fill(submit, busy ? "Working…" : offer.label);
    fill(cancel, busy ? "Close" : "Cancel");
  }

  async function onsubmit(event) {
    event.preventDefault();
    if (sending) return;
    for (const each of [complaint, ...fields.map((field) => field.complaint)]) fill(each);
    for (const { input } of fields) input.removeAttribute("aria-invalid");
    setBusy(true);
    try {
      await (sending = send(values()));
      dialog.close();
    } catch (error) {
      if (!dialog.open) return;
      sending = null;
      setBusy(false);
      refused(error);
    }
  }

  const leave = () => dialog.close();
  signal.addEventListener("abort", leave);
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) =>
    dialog.addEventListener("close", () => {
      signal.removeEventListener("abort", leave);
      dialog.remove();
      resolve(sending ?? "");
    }),
  );
}
