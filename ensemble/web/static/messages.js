// What can be said in reply to a message, and what each reply does to it.

import { isHuman, shorten, spell } from "./parts.js";

const REQUESTS = ["handoff", "task", "question", "blocker"];
const ENDINGS = ["done", "failed", "cancelled", "left"];

export const isOpenRequest = ({ type, state }) => REQUESTS.includes(type) && !ENDINGS.includes(state);

export const isWork = ({ type }) => type === "handoff" || type === "task";

/** A typed task is kept as a handoff, and is an ordinary one once it has been moved. */
export function outlinePost({ messageId, from, to, type, typed, state, notice, body, ackedBy }) {
  const isTask = typed && typed.state !== "moved";
  return { messageId, from, to, type: isTask ? "task" : type, state, notice, text: body, isBegun: ackedBy?.length > 0 };
}

export function nameMessage(message) {
  const { from, to, type, text } = message;
  return `${isHuman(from) ? "your" : `${from}’s`} ${type} ${type === "task" ? "for" : "to"} ${spell(to)}: ${shorten(text)}`;
}

/** List the replies, the likeliest first. Each has the `action` and `fields` to post. */
export function listReplies(message) {
  const { messageId: replyTo, from, to, type, state, cause } = message;
  const isOpen = isOpenRequest(message);
  const ends = type === "handoff" ? "Ends this handoff as a success." : `Ends this ${type}.`;
  const stays = isOpen ? `The ${type} stays open.` : "";
  const mail = (label, effect, fields) => ({ label, effect, action: "send", fields: { ...fields, replyTo, new: true } });
  const note = (name) => !isHuman(name) && mail(`Write to ${name}`, stays, { to: name, type: "note", keepsOpen: true });
  const answer = isOpen && !isHuman(from) && mail(`Answer ${from}`, ends, { to: from, type: "result" });
  // Nobody has a held or offered handoff yet.
  const toWorker = !["held", "offered"].includes(state) && to !== from && note(to);
  let replies;
  if (answer && isHuman(to)) {
    const effect = `Ends this handoff as failed, and tells ${from} why.`;
    const decline = { label: "Decline", effect, action: "decline", fields: { to: from, messageId: replyTo } };
    const ask = mail(`Ask ${from} back`, stays, { to: from, type: "question" });
    replies = [answer, ask, type === "handoff" && decline, note(from)];
  } else if (type === "task" && toWorker && ["asked", "blocked"].includes(state)) {
    replies = [{ ...toWorker, label: `Answer ${to}`, effect: `${to} gets this, and goes on with its task.` }];
  } else if (isWork(message)) replies = [toWorker, note(from)];
  else if (type === "question" && isOpen && cause !== "gone") replies = [toWorker, answer, note(from)];
  else replies = [answer, note(from), toWorker];
  return replies.filter(Boolean).map((reply) => ({ ...reply, worker: to }));
}
