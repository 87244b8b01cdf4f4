// The search dialog.

import { get } from "./api.js";
import { find } from "./dom.js";
import { renderEntry } from "./feed.js";

const TYPING_PAUSE_MS = 150;
const RESULTS_MAX = 50;

const dialog = find("#search");
const input = find("input", dialog);
let timer;

function show(summary, found = []) {
  find(".summary", dialog).textContent = summary;
  find("ul", dialog).replaceChildren(...found.map(renderEntry));
}

async function search() {
  const text = input.value;
  if (!text.trim()) return show("");
  find(".summary", dialog).textContent = "Searching…";
  try {
    const found = await get("search", { text });
    if (text !== input.value) return;
    const count = found.length < RESULTS_MAX ? found.length : `The latest ${RESULTS_MAX}`;
    show(found.length ? `${count} found` : "Nothing holds all of those words.", found);
  } catch (error) {
    if (text === input.value) show(error.message);
  }
}

input.addEventListener("input", () => {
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
