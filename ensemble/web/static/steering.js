// Putting things right. Each dialog says what it acts on, and who is told.

import { post } from "./api.js";
import { ask, nameField, textField } from "./ask.js";
import { button, make } from "./dom.js";
import { actionButton } from "./feedback.js";
import { isOpenRequest, nameMessage } from "./messages.js";
import { countThings, isHuman, spell } from "./parts.js";

const consequence = (text) => make("p.consequence", {}, text);
const listPaths = (paths) => make("ul.paths", {}, paths.map((path) => make("li", {}, path)));

function sayWhoIsTold(...names) {
  const told = [...new Set(names)].filter((name) => name !== "anyone" && !isHuman(name));
  return told.length ? `${told.join(" and ")} ${told.length > 1 ? "are" : "is"} told.` : "";
}

function askAbout(message, action, { content, words, ...dialog }) {
  const { messageId } = message;
  ask({
    ...dialog,
    content: [make("p.subject", {}, nameMessage(message)), content],
    draft: { key: `${action}:${messageId}`, title: `${dialog.confirm}: ${nameMessage(message)}`, messageId },
    act: (fields) => post(action, { ...fields, messageId, onlyOpen: true }).then(words),
  });
}

function reassign(message) {
  const { from, to, state } = message;
  const again = state === "failed" ? ` To have it tried again, name ${spell(to)}.` : "";
  askAbout(message, "reassign", {
    title: "Reassign this handoff",
    content: [
      nameField("New worker"),
      textField("Why, or what to do differently (optional)"),
      consequence(`It keeps its requester, pointers and claims, and what waits for it. ${sayWhoIsTold(to, from)}${again}`),
    ],
    confirm: "Reassign",
    words: (event) => `Reassigned to ${spell(event.to)}.`,
  });
}

const cancel = (message) =>
  askAbout(message, "cancel", {
    title: `Cancel this ${message.type}?`,
    content: [
      textField("Why (optional)"),
      consequence(`It ends as cancelled, and handoffs that wait for it stay held. ${sayWhoIsTold(message.to, message.from)}`),
    ],
    confirm: "Cancel it",
    isDanger: true,
    words: () => "Cancelled.",
  });

const finish = (message) =>
  askAbout(message, "done", {
    title: "Did this succeed?",
    content: [
      textField("The outcome (optional)"),
      consequence(`It counts as a success, and handoffs that wait for it start. ${sayWhoIsTold(message.to, message.from)}`),
    ],
    confirm: "Mark done",
    words: () => "Marked done.",
  });

/** Give the buttons that move or call off a request. */
export function listRemedies(message) {
  const isLive = isOpenRequest(message) || message.state === "failed";
  return [
    isLive && message.type === "handoff" && button("Reassign…", () => reassign(message)),
    isLive && button("Cancel…", () => cancel(message)),
  ];
}

/** Work that nobody has begun cannot have succeeded, so it is not offered this. */
export function doneButton(message) {
  const isBegun = isHuman(message.to) || message.ackedBy.length > 0;
  return message.type === "handoff" && isOpenRequest(message) && isBegun && button("Mark done…", () => finish(message));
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

export function confirmRemoval(agent) {
  ask({
    title: `Remove ${agent}?`,
    content: consequence(
      "Its mail is archived and its claims are released. Requests to it stay open until you reassign or cancel " +
        "them, and their senders are told. New mail brings the name back.",
    ),
    confirm: "Remove",
    isDanger: true,
    act: () => post("retire", { agent }).then(() => `Removed ${agent}.`),
  });
}

/** `changeId` may be a handoff's. A dry run comes first, so that the dialog names the files. */
export const undoButton = (label, changeId) =>
  actionButton(label, async () => {
    const { files, undoes } = await post("undo", { changeId, dryRun: true });
    const effect = files.length ? "These files are rewritten. Later work is kept, and the undo can be undone." : "The files are already as they were.";
    ask({
      title: `Undo ${countThings(undoes.length, "change")}?`,
      content: [files.length > 0 && listPaths(files.map(({ status, path }) => `${status} ${path}`)), consequence(effect)],
      confirm: "Undo",
      isDanger: true,
      act: () => post("undo", { changeId }).then((report) => `Undone: ${countThings(report.files.length, "file")}.`),
    });
  });
