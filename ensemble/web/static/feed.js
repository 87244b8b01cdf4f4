// Events as sentences, for the feed and for search results.

import { find, make, sync } from "./dom.js";
import { age, agentName, hueOf } from "./parts.js";
import { threadButton } from "./thread.js";

export function renderEntry({ kind, actor, verb, to, path, text, ts, messageId, about }) {
  const target = to ? agentName(to) : path ? make("code", {}, path) : about && make("q", {}, about);
  const content = [
    make("span.head", {}, make("span.sentence", {}, actor && agentName(actor), ` ${verb} `, target), age(ts)),
    text && make("span.text", {}, text),
  ];
  const body = messageId ? threadButton(messageId, ...content) : make("div.plain", {}, content);
  return make(`li.entry.${hueOf(actor)}`, { "data-kind": kind }, body);
}

export function showFeed(feed) {
  sync(find("#feed ul"), feed, (entry) => entry.seq, renderEntry);
}
