// A dialog that says what an action will do, and takes what it needs.

import { openDialog } from "./address.js";
import { make } from "./dom.js";
import { keepDraft, settleDraft } from "./drafts.js";
import { errorLine, onSubmit, toast } from "./feedback.js";

export const field = (label, control) => make("label", {}, label, control);

export const textField = (label, attributes) =>
  field(label, make("textarea", { name: "body", rows: 2, dir: "auto", ...attributes }));

export function nameField(label, value) {
  const plain = { autocomplete: "off", autocapitalize: "none", spellcheck: "false" };
  const placeholder = "An agent’s name, or anyone";
  return field(label, make("input", { name: "to", list: "agent-names", required: true, value, placeholder, ...plain }));
}

/**
 * Open a dialog. `act` gets its fields, and gives the words of the confirmation. With a `draft`,
 * what is typed is kept under `draft.key`. This returns the form.
 */
export function ask({ title, content, confirm, isDanger, draft, act }) {
  const isNew = make("input", { type: "checkbox" });
  const overrule = make("label.toggle", { hidden: true }, isNew, "This really is a new agent");
  const close = make("button", { type: "button", click: () => dialog.close() }, "Close");
  const submit = make(isDanger ? "button.danger" : "button.primary", { type: "submit" }, confirm);
  const form = make("form", {}, make("h2", {}, title), content, errorLine(), overrule, make("div.buttons", {}, close, submit));
  const dialog = make("dialog.asks", { "aria-label": title, close: () => dialog.remove() }, form);
  if (draft) keepDraft(form, draft.key, () => ({ title, ...draft }));
  onSubmit(form, async () => {
    const values = Object.fromEntries(new FormData(form));
    const words = await act({ ...values, to: values.to?.trim(), new: isNew.checked }).catch((error) => {
      if (error.code === "likely_typo") overrule.hidden = false;
      throw error;
    });
    if (draft) settleDraft(draft.key, values.body);
    if (!form.elements.body?.value.trim()) dialog.close();
    toast(words);
  });
  document.body.append(dialog);
  openDialog(dialog);
  // Without a field, Enter must not be the one to confirm.
  const { to, body } = form.elements;
  (to && !to.value ? to : (body ?? close)).focus();
  return form;
}
