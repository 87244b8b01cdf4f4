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
  isHistory: true,
  // On a narrow screen the feed is part of the page, and has no scroll bar of its own.
  firstRows: matchMedia("(max-width: 1080px)").matches ? 20 : Infinity,
});
