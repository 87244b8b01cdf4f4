// One file's difference, as a card that is asked for when it is opened.

import { button, make, put } from "./dom.js";
import { errorLine, showError } from "./feedback.js";
import { formatCount, pill } from "./parts.js";

const KINDS = { "+": "added", "-": "removed", "@": "hunk", "\\": "hunk" };
// A longer diff shows only its start until asked, so that it hides no other file.
const LINES_UNFOLDED_MAX = 150;
const LINES_OF_START = 30;
const FILES_OPEN_MAX = 15;

function renderHunks({ hunks, isCut }) {
  const lines = hunks.replace(/\n$/, "").split("\n");
  const text = make("pre", { dir: "ltr" });
  const toggle = button("", () => show(!isWhole));
  const cut = isCut && make("p.aside", {}, "The rest is too long to show here.");
  let isWhole;

  function show(wanted) {
    const wasWhole = isWhole;
    isWhole = wanted;
    put(text, lines.slice(0, isWhole ? undefined : LINES_OF_START).map((line) => make(`span.${KINDS[line[0]] ?? "same"}`, {}, `${line}\n`)));
    toggle.textContent = isWhole ? "Show fewer lines" : `Show ${isCut ? "the first" : "all"} ${lines.length.toLocaleString()} lines`;
    if (cut) cut.hidden = !isWhole;
    if (wasWhole) toggle.scrollIntoView({ block: "nearest" });
  }

  const isLong = lines.length > LINES_UNFOLDED_MAX;
  show(!isLong);
  return [isLong && make("div.actions", {}, toggle), make("div.lines", { tabindex: 0 }, text), cut];
}

/** `load` gives the diff, and `listActions(file)` the buttons. The card has an `update` method. */
export function makeFileCard(first, at, load, listActions) {
  const [title, counts, actions, body, line] = [make("span.title"), make("span.counts"), make("div.actions"), make("div"), errorLine()];
  const card = make("details.diff", { open: at < FILES_OPEN_MAX && first.fate !== "undone", toggle: () => fill() });
  const row = make("li", {}, card);
  let file, loaded;

  async function fill() {
    if (!card.open || loaded === file.version) return;
    const version = (loaded = file.version);
    try {
      const diff = await load(file);
      if (version !== loaded) return;
      put(counts, diff.added > 0 && make("ins", {}, `+${formatCount(diff.added)}`), diff.removed > 0 && make("del", {}, `−${formatCount(diff.removed)}`));
      put(body, diff.remarks.map((text) => make("p.aside", {}, text)), diff.hunks && renderHunks(diff));
      showError(line);
    } catch (error) {
      loaded = undefined;
      showError(line, error);
    }
  }

  row.update = (latest) => {
    file = latest;
    const how = file.from ? `renamed from ${file.from}` : file.status !== "modified" && file.status;
    card.dataset.fate = file.fate ?? "";
    put(title, make("code", { dir: "ltr" }, file.path), how && make("span.aside", {}, how), file.fate && pill(file.fate));
    put(actions, listActions(file));
    fill();
  };
  put(card, make("summary", {}, title, counts), actions, body, line);
  row.update(first);
  return row;
}
