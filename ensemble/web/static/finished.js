// Tasks and handoffs that are over, with their outcome, pointers and changed files.

import { opener } from "./address.js";
import { get } from "./api.js";
import { find, make } from "./dom.js";
import { renderFootprint } from "./files.js";
import { makePager } from "./pager.js";
import { age, excerpt, formatCount, pill, pointerList, route, spell } from "./parts.js";
import { findSeen } from "./visit.js";

const section = find("#finished");

function renderEnding(ending) {
  const { messageId, from, to, by, state, ts, body, outcome, pointers, files, fate, typed, isNew } = ending;
  const closer = spell(by) !== spell(to) && make("span.aside", {}, `by ${spell(by)}`);
  const words = state === "cancelled" ? outcome.replace(/^cancelled(: )?/, "") : outcome;
  return make(
    "li.ending",
    {},
    opener(
      "thread",
      messageId,
      make("span.head", {}, route(from, to), pill(state), fate && pill(fate), typed && make("span.aside", {}, "typed"), closer, isNew && pill("new"), age(ts)),
      make("span.task", {}, excerpt(body)),
      words && excerpt(words),
    ),
    pointerList(pointers.filter((one) => !files.some(({ path }) => path === one))),
    renderFootprint(messageId, ending),
  );
}

async function fetchPage(before) {
  const page = await get("finished", { before, seen: findSeen() });
  if (!before) {
    find(".count", section).textContent = page.unseen ? `${formatCount(page.unseen)} new` : "";
    find("#mark-seen").hidden = !page.unseen;
  }
  return page;
}

export const finished = makePager(section, { fetchPage, keyOf: (one) => one.messageId, render: renderEnding, firstRows: 4 });
