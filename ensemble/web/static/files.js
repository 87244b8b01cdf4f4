// The files that a handoff changed. Each leads to its history.

import { go } from "./address.js";
import { make } from "./dom.js";
import { countThings } from "./parts.js";

const FILES_MAX = 8;

export function fileButton({ path, status }) {
  const title = `${status}: show the history of this file`;
  return make("button.file", { click: () => go("file", path), title, "data-status": status }, path);
}

export function renderFootprint(messageId, files, count, branch) {
  if (!count) return null;
  return make(
    "p.pointers",
    {},
    make("button.review", { click: () => go("changes", messageId) }, `Review ${countThings(count, "file")}`),
    files.slice(0, FILES_MAX).map(fileButton),
    count > FILES_MAX && make("span.aside", {}, `and ${count - FILES_MAX} more`),
    branch && make("span.aside", {}, `on ${branch}`),
  );
}
