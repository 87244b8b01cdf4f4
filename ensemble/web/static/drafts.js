// What was typed and not sent. Every form with the same key shows the same draft.

import { listKeys, recall, remember } from "./storage.js";

const PREFIX = "draft:";

export const readDraft = (key) => recall(PREFIX + key);
export const listDrafts = () => listKeys(PREFIX).map((name) => ({ ...recall(name), key: name.slice(PREFIX.length) }));

/** Tell the forms that show a draft, and the list of drafts, that it changed. */
export function announceDraft(name, source) {
  if (!name.startsWith(PREFIX)) return;
  for (const form of document.querySelectorAll("[data-draft]")) {
    if (form !== source && PREFIX + form.dataset.draft === name) form.dispatchEvent(new Event("draft"));
  }
  document.dispatchEvent(new Event("drafts"));
}

function writeDraft(key, draft, source) {
  remember(PREFIX + key, draft?.values.body.trim() ? draft : undefined);
  announceDraft(PREFIX + key, source);
}

export const discardDraft = (key) => writeDraft(key);

/** Take what was sent out of a draft. Whatever was typed during the send stays. */
export function settleDraft(key, sent) {
  const draft = readDraft(key);
  if (!draft?.values.body.startsWith(sent)) return;
  writeDraft(key, { ...draft, values: { ...draft.values, body: draft.values.body.slice(sent.length).trimStart() } });
}

/** Keep a form's named fields, one of them `body`. `describe` gives what else to keep with them. */
export function keepDraft(form, key, describe) {
  const fields = [...form.elements].filter((field) => field.name && field.type !== "checkbox");
  const show = () => {
    const values = readDraft(key)?.values ?? { body: "" };
    for (const field of fields) {
      if (field.name in values && field.value !== values[field.name]) field.value = values[field.name];
    }
  };
  form.dataset.draft = key;
  form.addEventListener("draft", show);
  form.addEventListener("input", () => {
    const values = Object.fromEntries(fields.map((field) => [field.name, field.value]));
    writeDraft(key, { ...describe(), values }, form);
  });
  show();
}
