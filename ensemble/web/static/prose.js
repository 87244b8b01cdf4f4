// A body as it was written. Nothing is parsed away: code and tables only get a fixed-width font.

import { make } from "./dom.js";

const FENCE = /^\s*(```|~~~)/;
const LIST_ITEM = /^\s*([-*+•]|\d+[.)])\s/;
// Indented, a row of a table, drawn with box characters, or lined up with spaces or tabs.
const LAID_OUT = /^(\s{2}|\t)\s*\S|\|.*\||^[-+=|: ]{5,}$|[\u2500-\u257f]|\S(\s{3,}|\t)\S/;
const INLINE_CODE = /(`[^`\n]+`)/;
// Longer lines are prose or data, and the patterns need not read them to the end.
const LINE_CHARS_MAX = 400;

function markCode(lines) {
  let isFenced = false;
  const marks = lines.map((whole) => {
    const line = whole.slice(0, LINE_CHARS_MAX).trimEnd();
    if (!FENCE.test(line)) return isFenced || (LAID_OUT.test(line) && !LIST_ITEM.test(line));
    isFenced = !isFenced;
    return true;
  });
  // A line such as `def f():` or a table's heading belongs to the block below it.
  const isHeading = (at) => /[{(]\s*$|\):\s*$|\S {2}\S| \| /.test(lines[at].slice(0, LINE_CHARS_MAX));
  return marks.map((isCode, at) => isCode || Boolean(marks[at + 1] && ((marks[at - 1] && !lines[at].trim()) || isHeading(at))));
}

function renderBlock({ isCode, text }) {
  if (isCode) return make("span.code", {}, text);
  return make("span.words", {}, text.split(INLINE_CODE).map((part, at) => (at % 2 ? make("code", {}, part) : part)));
}

export function prose(text) {
  const lines = text.split(/(?<=\n)/);
  const blocks = [];
  markCode(lines).forEach((isCode, at) => {
    if (blocks.at(-1)?.isCode === isCode) blocks.at(-1).text += lines[at];
    else blocks.push({ isCode, text: lines[at] });
  });
  return blocks.map(renderBlock);
}
