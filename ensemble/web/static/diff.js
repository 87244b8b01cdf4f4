// A unified diff, coloured line by line.

import { make } from "./dom.js";

const KINDS = { "+": "added", "-": "removed", "@": "hunk" };

function renderFile(text) {
  const [title, ...lines] = text.replace(/\n$/, "").split("\n");
  const start = lines.findIndex((line) => line.startsWith("@@"));
  // Only before the first hunk is `--- x` a heading, and not a removed line.
  const remarks = (start < 0 ? lines : lines.slice(0, start)).filter((line) => !/^(---|\+\+\+) /.test(line));
  const hunks = start < 0 ? [] : lines.slice(start);
  return make(
    "div.diff",
    { tabindex: 0 },
    make("p", {}, title.replace(/^diff --git a\/(.*) b\/\1$/, "$1").replace(/^diff --git /, "")),
    make(
      "pre",
      {},
      remarks.map((line) => make("span.hunk", {}, `${line}\n`)),
      hunks.map((line) => make(`span.${KINDS[line[0]] ?? "same"}`, {}, `${line}\n`)),
    ),
  );
}

export const renderDiff = (text) => text.split(/^(?=diff --git )/m).filter(Boolean).map(renderFile);
