// The feed of events, newest first.

import { get } from "./api.js";
import { find } from "./dom.js";
import { renderEntry } from "./entry.js";
import { makeFilters } from "./filters.js";
import { makePager } from "./pager.js";

const section = find("#feed");
const readFilters = makeFilters(section, () => feed.restart(), [["claim", "Claims"]]);

export const feed = makePager(section, {
  fetchPage: (before) => get("feed", { before, all: find("#routine").checked, ...readFilters() }),
  keyOf: (entry) => entry.start ?? entry.seq,
  render: renderEntry,
});
