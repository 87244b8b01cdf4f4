// What is new since the person last had the page in view.

import { recall, remember } from "./storage.js";

let seen, head;

export const findSeen = () => seen;
export const isNew = (seq) => seq > seen;

export function markAllSeen() {
  seen = head;
  remember("marked", seen);
}

function keepPlace() {
  if (head !== undefined && !document.hidden) remember("seen", head);
}

/** The marks stay for this visit, which a reload does not end. The next starts from what it has shown. */
export function noteHead(position) {
  const isReload = performance.getEntriesByType("navigation")[0]?.type === "reload";
  const before = seen;
  head = position;
  seen = Math.min(seen ?? recall(isReload ? "marked" : "seen") ?? head, head);
  if (seen !== before) remember("marked", seen);
  keepPlace();
}

document.addEventListener("visibilitychange", keepPlace);
