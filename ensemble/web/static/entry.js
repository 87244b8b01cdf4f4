// An event as a sentence, for the feed and for search results.

import { opener } from "./address.js";
import { make } from "./dom.js";
import { age, agentName, excerpt, hueOf } from "./parts.js";

function findView({ verb, ts, messageId, changeId }) {
  if (verb === "noted") return ["note", ts];
  return changeId ? ["changes", changeId] : messageId && ["thread", messageId];
}

function renderPaths({ paths, others }) {
  const cut = others + 1 - paths.length;
  const rows = [...paths, cut > 0 && `and ${cut} more`].map((path) => path && make("li", {}, path));
  return make("details", {}, make("summary", {}, `All ${others + 1} paths`), make("ul.paths", {}, rows));
}

export function renderEntry(entry) {
  const { kind, actor, verb, to, path, others, text, ts, about, isNew } = entry;
  const target = to ? agentName(to) : path ? make("code", {}, path) : about && make("q", { dir: "auto" }, about);
  const sentence = make("span.sentence", {}, actor && agentName(actor), ` ${verb} `, target, others && ` and ${others} more`);
  const content = [make("span.head", {}, sentence, age(ts)), text && excerpt(text)];
  const view = findView(entry);
  const body = view ? opener(...view, content) : make("div.plain", {}, content, others && renderPaths(entry));
  return make(`li.entry.${hueOf(actor)}`, { "data-kind": kind, "data-new": isNew }, body);
}
