// What is new since the person last had the page in view.

import { recall, remember } from "./storage.js";

let seen, head;

export const findSeen = () => seen;
export const isNew = (seq) => seq > seen;
export const markAllSeen = () => (seen = head);

function keepPlace() {
  if (head !== undefined && !document.hidden) remember("seen", head);
}

/** The marks stay for this visit. The next one starts from what this one has shown. */
export function noteHead(position) {
  head = position;
  seen = Math.min(seen ?? recall("seen") ?? head, head);
  keepPlace();
}

document.addEventListener("visibilitychange", keepPlace);
