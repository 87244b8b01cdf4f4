// The filters by agent, type and time, which the feed and the search share.

import { find, make, offer, put } from "./dom.js";

const TYPES = [
  ["", "Any type"],
  ["handoff", "Handoffs"],
  ["question", "Questions"],
  ["blocker", "Blockers"],
  ["result", "Results"],
  ["note", "Notes"],
  ["done", "Endings"],
  ["change", "Changes"],
];
const TIMES = [["", "Any time"], ["1h", "Last hour"], ["8h", "8 hours"], ["24h", "24 hours"], ["7d", "7 days"]];

/** Fill the `.filters` of `parent`, and give the function that reads them as a query. */
export function makeFilters(parent, onChange, moreTypes = []) {
  const select = (name, label, options) => {
    const node = make("select", { name, "aria-label": label, input: onChange });
    offer(node, options, "");
    return node;
  };
  const selects = [select("agent", "Agent", []), select("type", "Type", [...TYPES, ...moreTypes]), select("since", "Time", TIMES)];
  put(find(".filters", parent), selects);
  return () => Object.fromEntries(selects.map(({ name, value }) => [name, value || null]));
}

export function offerAgents(agents) {
  for (const select of document.querySelectorAll(".filters [name=agent]")) {
    // An agent that is chosen stays a choice after it has been removed.
    const names = new Set(["", "human", ...agents.map(({ name }) => name), select.value]);
    offer(select, [...names].map((name) => [name, name === "human" ? "you" : name || "Any agent"]), select.value);
  }
}
