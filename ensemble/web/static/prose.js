// A body, which the server has parsed as Markdown, from its tree of `[tag, attributes, content]`.

import { make } from "./dom.js";

// Code keeps its direction within any line, and a list or a quotation takes that of its words.
const DIRECTIONS = { code: "ltr", pre: "ltr", ul: "auto", ol: "auto", blockquote: "auto", table: "auto" };

function renderLink(href, content) {
  const link = make("a", { href, title: href, target: "_blank", rel: "noopener noreferrer" }, content);
  // A label could pass for another address, and a phone shows no title.
  return link.textContent === href ? link : [link, make("span.aside", {}, ` (${link.host})`)];
}

function renderNode(node) {
  if (typeof node === "string") return node;
  const [tag, attributes, children] = node;
  const content = children.map(renderNode);
  if (tag === "a") return renderLink(attributes.href, content);
  const element = make(tag, { ...attributes, dir: DIRECTIONS[tag] }, content);
  return tag === "table" ? make("div.wide", {}, element) : element;
}

export const prose = (tree) => make("div.prose", {}, tree.map(renderNode));
