// The form that replies to one message, in its row and in its thread.

import { asSeen, postMail } from "./api.js";
import { make, offer } from "./dom.js";
import { keepDraft, readDraft, settleDraft } from "./drafts.js";
import { errorLine, onSubmit, toast } from "./feedback.js";
import { isOpenRequest, listReplies, nameMessage } from "./messages.js";
import { spell } from "./parts.js";

/** The form has an `update` method, for when the message moves on. */
export function makeComposer(message) {
  const key = message.messageId;
  const text = make("textarea", { name: "body", rows: 1, required: true, dir: "auto" });
  const choice = make("select", { "aria-label": "Kind of reply", input: choose });
  const effect = make("span");
  const send = make("button", { type: "submit" }, "Send");
  const form = make("form.reply", {}, text, send, make("p.effect", {}, choice, effect), errorLine());
  let reply, options;
  let isChosen = false;
  let choices = 0;

  function choose() {
    reply = options.find(({ label }) => label === choice.value);
    isChosen = true;
    choices++;
  }

  function describeChange() {
    const isMoved = isOpenRequest(message) && spell(message.to) !== spell(reply.worker);
    return `This ${message.type} has changed meanwhile: it ${isMoved ? `has gone to ${spell(message.to)}` : `is ${message.state}`}.`;
  }

  // Once the person has begun, only they change who gets it and what it does.
  function show() {
    const possible = listReplies(message);
    const isBegun = isChosen || document.activeElement === text;
    reply = readDraft(key)?.reply ?? ((isBegun && reply) || possible[0] || reply);
    form.hidden = !reply;
    if (!reply) return;
    const current = possible.find(({ label }) => label === reply.label);
    options = current ? possible : [reply, ...possible];
    offer(choice, options.map(({ label }) => [label, label]), reply.label);
    effect.textContent = current?.effect ?? describeChange();
    text.ariaLabel = reply.label;
    text.placeholder = `${reply.label}…`;
  }

  keepDraft(form, key, () => ({ reply, title: `${reply.label}, on ${nameMessage(message)}`, messageId: key }));
  form.addEventListener("draft", show);
  form.addEventListener("input", show);
  onSubmit(form, async () => {
    const [{ action, fields }, body, choicesBefore] = [reply, text.value, choices];
    await postMail(action, { ...fields, ...asSeen(message), body });
    settleDraft(key, body);
    toast(action === "decline" ? `Declined. ${fields.to} is told.` : `Sent to ${fields.to}.`);
    // The person may have begun the next reply meanwhile.
    if (text.value || choices !== choicesBefore) return;
    isChosen = false;
    if (form.contains(document.activeElement)) form.closest("[tabindex]")?.focus({ preventScroll: true });
    show();
    form.dispatchEvent(new Event("sent", { bubbles: true }));
  });
  form.update = (latest) => {
    message = latest;
    show();
  };
  show();
  return form;
}
