// The drawer, which shows whatever the address names.

import { leave, watchAddress } from "./address.js";
import { get, inTurn } from "./api.js";
import { fileView, reviewView, stepsView } from "./changes.js";
import { find, make, put } from "./dom.js";
import { showError } from "./feedback.js";
import { linesView } from "./lines.js";
import { noteView } from "./note.js";
import { threadView } from "./thread.js";

// Each gives a `title`, a `body`, perhaps a `footer`, and `load`, which brings them up to date.
const VIEWS = { thread: threadView, note: noteView, changes: reviewView, steps: stepsView, file: fileView, lines: linesView };

const POLL_MS = 5000;

const drawer = find("#thread");
let refresh, isPolled, head;

export function refreshDrawer(position = head) {
  head = position;
  refresh?.();
}

function show(name, id) {
  const isView = Object.hasOwn(VIEWS, name);
  // The address follows a closed drawer a moment later, and by then another dialog may be open.
  if (isView || drawer.open) for (const dialog of document.querySelectorAll("dialog.asks")) dialog.close();
  if (!isView) {
    refresh = null;
    return drawer.close();
  }
  const view = VIEWS[name](id);
  const status = make("p.error", { role: "alert" }, make("span.aside", {}, "Loading…"));
  isPolled = view.isPolled;
  drawer.dataset.view = name;
  find("h2", drawer).textContent = view.title;
  find("header code", drawer).textContent = id;
  put(find(".scroll", drawer), status, view.body);
  put(find("footer", drawer), view.footer);
  if (drawer.open) find(".scroll", drawer).focus();
  else drawer.showModal();
  let covered = head;
  const load = async () => {
    const [after, own] = [covered, refresh];
    covered = head;
    // A diff is asked for once, so a redaction starts the view afresh.
    const isRedacted = view.hasDiffs && after < covered && (await get("revised", { after, redactions: true }));
    return isRedacted && refresh === own ? show(name, id) : view.load();
  };
  refresh = inTurn(() => load().then(() => showError(status), (error) => showError(status, error)));
  refresh();
}

export function startDrawer() {
  drawer.addEventListener("close", () => drawer.open || leave());
  setInterval(() => isPolled && !document.hidden && refreshDrawer(), POLL_MS);
  watchAddress(show);
}
