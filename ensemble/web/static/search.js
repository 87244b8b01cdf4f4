// The search dialog.

import { openDialog } from "./address.js";
import { get, inTurn } from "./api.js";
import { find, put, sync } from "./dom.js";
import { renderEntry } from "./entry.js";
import { showError } from "./feedback.js";
import { makeFilters } from "./filters.js";
import { refold } from "./focus.js";

const TYPING_PAUSE_MS = 150;
const PAGE_RESULTS = 50;

const dialog = find("#search");
const [input, summary, list, more] = ["input", ".summary", "ul", ".more"].map((selector) => find(selector, dialog));
const readFilters = makeFilters(dialog, () => search());
let timer;
let lastRequest = 0;
let pages = 1;

/** Read the first `pages` of results. Those that were shown are read again, as they may be redacted. */
async function search(wanted = 1, { isQuiet = false } = {}) {
  const request = ++lastRequest;
  const text = input.value.trim();
  pages = wanted;
  if (!isQuiet) put(summary, text && "Searching…");
  try {
    const found = [];
    for (let page = 0; text && page < wanted && found.length === page * PAGE_RESULTS; page++) {
      found.push(...(await get("search", { text, offset: found.length, ...readFilters() })));
    }
    if (request !== lastRequest) return;
    sync(list, found, (hit) => JSON.stringify(hit), renderEntry);
    more.hidden = found.length < wanted * PAGE_RESULTS;
    put(summary, text && (found.length ? `${found.length} found${more.hidden ? "" : " so far"}` : "Nothing holds all of those words."));
  } catch (error) {
    if (request === lastRequest) showError(summary, error);
  }
}

export const refreshSearch = inTurn(async () => dialog.open && search(pages, { isQuiet: true }));

more.addEventListener("click", () => refold(list, more, () => search(pages + 1)));
input.addEventListener("input", () => {
  lastRequest++;
  more.hidden = true;
  clearTimeout(timer);
  timer = setTimeout(search, TYPING_PAUSE_MS);
});
input.addEventListener("keydown", (event) => {
  // Left alone, Escape would only empty the field.
  if (event.key === "Escape") dialog.close();
  else if (event.key === "Enter" || event.key === "ArrowDown") find("[data-stop]", dialog)?.focus();
  else return;
  event.preventDefault();
});

export function openSearch() {
  sync(list, []);
  more.hidden = true;
  openDialog(dialog);
  input.select();
  search();
}
