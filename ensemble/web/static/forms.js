// Everything the person can do: answer, hand off, close, cancel, reassign and release.

import { get, post } from "./api.js";
import { find, make } from "./dom.js";
import { toast } from "./parts.js";

// What was typed outlives a redraw or a closed thread.
const drafts = new Map();

/** Run `act` on submit. If it fails, the form says why and keeps its text. */
function onSubmit(form, act) {
  // The key lets a send be repeated after a lost response without arriving twice.
  let key = crypto.randomUUID();
  let isBusy = false;
  form.addEventListener("input", () => (key = crypto.randomUUID()));
  form.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
  });
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (isBusy) return;
    isBusy = true;
    find(".error", form).textContent = "";
    try {
      await act(key);
      key = crypto.randomUUID();
    } catch (error) {
      find(".error", form).textContent = error.message;
    }
    isBusy = false;
  });
}

/** Make a form that replies to a message. A `result` ends it; a `note` leaves a handoff open. */
export function replyForm({ to, replyTo, type, label }) {
  const text = make("textarea", {
    rows: 1,
    required: true,
    placeholder: `${label} ${to}…`,
    "aria-label": `${label} ${to}`,
    "data-stop": true,
    input: () => drafts.set(replyTo, text.value),
  });
  text.value = drafts.get(replyTo) ?? "";
  const error = make("p.error", { role: "alert" });
  const form = make("form.reply", {}, text, make("button", {}, "Send"), error);
  onSubmit(form, async (key) => {
    await post("send", { to, replyTo, type, key, body: text.value, new: true });
    drafts.delete(replyTo);
    text.value = "";
    toast(`Sent to ${to}.`);
  });
  return form;
}

function actionButton(label, act) {
  const click = async (event) => {
    // The second half of a double click may land on the row that has moved up meanwhile.
    if (button.ariaDisabled || event.detail > 1) return;
    button.ariaDisabled = "true";
    await act().catch((error) => toast(error.message));
    button.ariaDisabled = null;
  };
  const button = make("button", { click }, label);
  return button;
}

export const doneButton = (messageId) =>
  actionButton("Mark done", () => post("done", { messageId }).then(() => toast("Marked done.")));

export const dismissButton = (messageId) => actionButton("Dismiss", () => post("ack", { messageId }));

export const seenButton = (messageId) => actionButton("Mark seen", () => post("seen", { messageId }));

export const acceptButton = (changeId) => actionButton("Dismiss", () => post("dismiss", { changeId }));

export const retryButton = (messageId) =>
  actionButton("Hand off again", async () => {
    const { messages } = await get("thread", { id: messageId });
    const { to, body } = messages.find((message) => message.messageId === messageId);
    openCompose({ to, body, replyTo: messageId });
  });

const compose = find("#compose form");
let followsUp;

export function openCompose({ to, body, replyTo } = {}) {
  if (followsUp) compose.reset();
  followsUp = replyTo;
  if (to) compose.elements.to.value = to;
  if (body) compose.elements.body.value = body;
  find(".error", compose).textContent = "";
  find("#compose").showModal();
  compose.elements[compose.elements.to.value ? "body" : "to"].focus();
}

onSubmit(compose, async (key) => {
  const { to, body, isNew } = compose.elements;
  const fields = { to: to.value.trim(), body: body.value, new: isNew.checked };
  try {
    toast(`Handed off to ${(await post("send", { ...fields, key, replyTo: followsUp })).to}.`);
  } catch (error) {
    if (error.code === "likely_typo") find("#is-new").hidden = false;
    throw error;
  }
  compose.reset();
  find("#is-new").hidden = true;
  find("#compose").close();
});

const release = find("#release");
let releasing;

export function confirmRelease(agent, claims) {
  releasing = { agent, claims: claims.map((claim) => claim.seq) };
  const what = claims.length === 1 ? "claim" : `${claims.length} claims`;
  find("h2", release).textContent = `Release ${agent}’s ${what}?`;
  find(".paths", release).replaceChildren(...claims.map((claim) => make("li", {}, claim.label)));
  find(".consequence", release).textContent =
    `Other agents can then edit there, even if ${agent} has unfinished changes. ${agent} is told.`;
  find(".error", release).textContent = "";
  release.showModal();
}

onSubmit(find("form", release), async () => {
  await post("release", releasing);
  release.close();
  toast("Released.");
});

/** Make a button that opens a dialog about one message. */
function dialogButton(label, dialog, messageId) {
  const click = () => {
    dialog.dataset.messageId = messageId;
    find("form", dialog).reset();
    find(".error", dialog).textContent = "";
    dialog.showModal();
  };
  return make("button", { click }, label);
}

const cancel = find("#cancel");
export const cancelButton = (messageId) => dialogButton("Cancel…", cancel, messageId);

onSubmit(find("form", cancel), async () => {
  await post("cancel", { messageId: cancel.dataset.messageId });
  cancel.close();
  toast("Cancelled.");
});

const reassign = find("#reassign");
export const reassignButton = (messageId, label = "Reassign…") => dialogButton(label, reassign, messageId);

onSubmit(find("form", reassign), async () => {
  const { to, isNew } = find("form", reassign).elements;
  try {
    await post("reassign", { messageId: reassign.dataset.messageId, to: to.value.trim(), new: isNew.checked });
  } catch (error) {
    if (error.code === "likely_typo") find(".toggle", reassign).hidden = false;
    throw error;
  }
  find(".toggle", reassign).hidden = true;
  reassign.close();
  toast(`Reassigned to ${to.value.trim()}.`);
});
