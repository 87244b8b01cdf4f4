// Drafts that no row of the board shows, so that none is forgotten.

import { go } from "./address.js";
import { openCompose } from "./compose.js";
import { find, holdStill, make, sync } from "./dom.js";
import { discardDraft, listDrafts } from "./drafts.js";

function renderDraft({ key, title, values, messageId, opensFor, linesOf }) {
  const click = () => (messageId ? go("thread", messageId) : linesOf ? go("lines", linesOf) : openCompose(opensFor));
  const heading = messageId || !values.to ? title : `${title} to ${values.to}`;
  return make(
    "li.draft",
    {},
    make("button.opens", { click, "data-stop": true }, make("span.says.text", {}, heading)),
    make("button", { click: () => discardDraft(key) }, "Discard"),
    // Whole, so that it can be copied even where its dialog is no longer offered.
    make("p.words", {}, values.body),
  );
}

function showUnsent() {
  const inRows = [...document.querySelectorAll("#needs [data-draft]")].map((form) => form.dataset.draft);
  const drafts = listDrafts().filter(({ key }) => !inRows.includes(key));
  sync(find("#unsent ul"), drafts, (draft) => draft.key, renderDraft);
  find("#unsent").hidden = !drafts.length;
}

export const watchDrafts = () => document.addEventListener("drafts", () => holdStill(showUnsent));
