// Putting things right. Each dialog says what it acts on, and who is told.

import { asSeen, post } from "./api.js";
import { ask, nameField, textField } from "./ask.js";
import { button, make, put } from "./dom.js";
import { actionButton } from "./feedback.js";
import { isOpenRequest, isWork, nameMessage } from "./messages.js";
import { countThings, isHuman, spell } from "./parts.js";

const UNDO_VERBS = { added: "bring back", deleted: "delete", modified: "rewrite", renamed: "move back" };

export const consequence = (text) => make("p.consequence", {}, text);
export const listPaths = (paths) => make("ul.paths", {}, paths.map((path) => make("li", {}, path)));

function sayWhoIsTold(...names) {
  const told = [...new Set(names)].filter((name) => name !== "anyone" && !isHuman(name));
  return told.length ? `${told.join(" and ")} ${told.length > 1 ? "are" : "is"} told.` : "";
}

/** `explain` gives the consequence for a message. If that has moved meanwhile, the dialog asks again. */
function askAbout(first, action, { fields, explain, words, ...dialog }) {
  const { messageId } = first;
  const [subject, effect] = [make("p.subject"), consequence()];
  let message;
  const show = (latest) => {
    message = latest;
    put(subject, nameMessage(message));
    put(effect, explain(message));
  };
  const askAgain = (error) => {
    const isPossible = error.now && (isOpenRequest({ ...message, ...error.now }) || (error.now.state === "failed" && action !== "done"));
    if (isPossible) show({ ...message, ...error.now });
    else if (error.now) error.hint = "Its thread shows how it ended.";
    throw error;
  };
  show(first);
  ask({
    ...dialog,
    content: [subject, fields, effect],
    draft: { key: `${action}:${messageId}`, title: `${dialog.confirm}: ${nameMessage(message)}`, messageId },
    act: (values) => post(action, { ...values, messageId, ...asSeen(message) }).then(words, askAgain),
  });
}

const reassign = (message) =>
  askAbout(message, "reassign", {
    title: `Reassign this ${message.type}`,
    fields: [nameField("New worker"), textField("Why, or what to do differently (optional)")],
    explain: ({ from, to, type, state }) => [
      type === "task"
        ? "The new worker gets the request, the last word, the diff so far, the uncommitted lines and the claims."
        : "It keeps its requester, pointers, claims and uncommitted lines, and what waits for it.",
      ` ${sayWhoIsTold(to, from)}`,
      state === "failed" && ` To have it tried again, name ${spell(to)}.`,
    ],
    confirm: "Reassign",
    words: (event) => `Reassigned to ${spell(event.to)}.`,
  });

const cancel = (message) =>
  askAbout(message, "cancel", {
    title: `Cancel this ${message.type}?`,
    fields: textField("Why (optional)"),
    explain: ({ from, to }) => `It ends as cancelled, and handoffs that wait for it stay held. ${sayWhoIsTold(to, from)}`,
    confirm: "Cancel it",
    isDanger: true,
    words: () => "Cancelled.",
  });

const finish = (message) =>
  askAbout(message, "done", {
    title: "Did this succeed?",
    fields: textField("The outcome (optional)"),
    explain: ({ from, to }) => `It counts as a success, and handoffs that wait for it start. ${sayWhoIsTold(to, from)}`,
    confirm: "Mark done",
    words: () => "Marked done.",
  });

/** Give the buttons that move or call off a request. */
export function listRemedies(message) {
  const isLive = isOpenRequest(message) || message.state === "failed";
  return [
    (isLive || (message.type === "task" && message.state !== "cancelled")) && isWork(message) && button("Reassign…", () => reassign(message)),
    isLive && button("Cancel…", () => cancel(message)),
  ];
}

/** Work that nobody has begun cannot have succeeded, so it is not offered this. */
export function doneButton(message) {
  const isBegun = isHuman(message.to) || message.type === "task" || message.isBegun;
  return isWork(message) && isOpenRequest(message) && isBegun && button("Mark done…", () => finish(message));
}

export function confirmRelease(agent, claims) {
  ask({
    title: `Release ${agent}’s ${claims.length === 1 ? "claim" : `${claims.length} claims`}?`,
    content: [
      listPaths(claims.map((claim) => claim.label)),
      consequence(`Other agents can then edit there, even if ${agent} has unfinished changes. ${agent} is told.`),
    ],
    confirm: "Release",
    isDanger: true,
    act: () => post("release", { agent, claims: claims.map((claim) => claim.seq) }).then(() => "Released."),
  });
}

export function confirmRemoval(agent, seenAt) {
  ask({
    title: `Remove ${agent}?`,
    content: consequence(
      "Its mail is archived and its claims are released. Requests to it stay open until you reassign or cancel " +
        "them, and their senders are told. New mail brings the name back.",
    ),
    confirm: "Remove",
    isDanger: true,
    act: () => post("retire", { agent, seenAt: seenAt ?? "" }).then(() => `Removed ${agent}.`),
  });
}

/** `changeId` may be a task's or handoff's. A dry run comes first, so that the dialog names the files. */
export const undoButton = (label, changeId, path = "") => makeUndoButton(label, "undo", { changeId, path });

export const makeUndoButton = (label, action, fields) =>
  actionButton(label, async () => {
    const { files, undoes } = await post(action, { ...fields, dryRun: true });
    const effect = files.length ? "These files are rewritten. Later work is kept, and the undo can be undone." : "The files are already as they were.";
    ask({
      title: `Undo ${countThings(undoes.length, "change")}?`,
      content: [files.length > 0 && listPaths(files.map(({ status, path }) => `${UNDO_VERBS[status] ?? status} ${path}`)), consequence(effect)],
      confirm: "Undo",
      isDanger: true,
      act: () => post(action, { ...fields, seen: undoes }).then((report) => `Undone: ${countThings(report.files.length, "file")}.`),
    });
  });
