// The search dialog.

import { get } from "./api.js";
import { find, put } from "./dom.js";
import { renderEntry } from "./entry.js";
import { showError } from "./feedback.js";
import { makeFilters } from "./filters.js";

const TYPING_PAUSE_MS = 150;
const PAGE_RESULTS = 50;

const dialog = find("#search");
const [input, summary, list, more] = ["input", ".summary", "ul", ".more"].map((selector) => find(selector, dialog));
const readFilters = makeFilters(dialog, () => search());
let timer;
let lastRequest = 0;

/** With an `offset`, add to the results that are shown. */
async function search(offset = 0) {
  const request = ++lastRequest;
  const text = input.value.trim();
  put(summary, text && "Searching…");
  try {
    const found = text ? await get("search", { text, offset, ...readFilters() }) : [];
    if (request !== lastRequest) return;
    if (!offset) put(list);
    list.append(...found.map(renderEntry));
    more.hidden = found.length < PAGE_RESULTS;
    const count = list.children.length;
    put(summary, text && (count ? `${count} found${more.hidden ? "" : " so far"}` : "Nothing holds all of those words."));
  } catch (error) {
    if (request === lastRequest) showError(summary, error);
  }
}

more.addEventListener("click", () => search(list.children.length));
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
  dialog.showModal();
  input.select();
}
