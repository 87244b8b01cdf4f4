// Small pieces that every panel uses.

import { make } from "./dom.js";
import { recall, remember } from "./storage.js";

const COUNT_MAX = 999;
const HUES = 8;
const QUOTE_CHARS_MAX = 90;
const UNITS = [["d", 86400], ["h", 3600], ["m", 60]];
const FULL_TIME = new Intl.DateTimeFormat([], { dateStyle: "medium", timeStyle: "medium" });

let people = ["human"];
let skewMs = 0;

export const formatCount = (count) => (count > COUNT_MAX ? `${COUNT_MAX}+` : String(count));
export const countThings = (count, noun) => `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
export const setPeople = (names) => (people = names);
export const isHuman = (name) => people.includes(name?.toLowerCase());
export const spell = (name) => (isHuman(name) ? "you" : (name ?? "?"));

/** Give the start of a text on one line. */
export function shorten(text) {
  const letters = [...(text ?? "").trim().slice(0, 4 * QUOTE_CHARS_MAX).replace(/\s+/g, " ")];
  return letters.slice(0, QUOTE_CHARS_MAX).join("") + (letters.length > QUOTE_CHARS_MAX ? "…" : "");
}

/** Give the class that colours an agent. Colours are dealt in turn, so few agents never share, and kept. */
export function hueOf(name) {
  if (!name || isHuman(name)) return "hue-human";
  const [key, dealt] = [name.toLowerCase(), recall("hues") ?? []];
  if (!dealt.includes(key)) remember("hues", [...dealt, key]);
  return `hue-${recall("hues").indexOf(key) % HUES}`;
}

export const agentName = (name) => make(`span.name.${hueOf(name)}`, {}, spell(name));
export const pill = (state) => make("span.pill", { "data-state": state }, state);
export const route = (from, to) => make("span.route", {}, agentName(from), " → ", agentName(to));
export const excerpt = (text) => make("span.text", { dir: "auto" }, text);

/** Ages count from the ledger's clock, which may not be this browser's. */
export function setClock(seconds) {
  skewMs = seconds * 1000 - Date.now();
}

function showAge(node) {
  const seconds = (Date.now() + skewMs - Date.parse(node.dateTime)) / 1000;
  const isDeadline = "deadline" in node.dataset;
  const span = isDeadline ? -seconds : seconds;
  const [unit, size] = UNITS.find(([, size]) => span >= size) ?? [];
  const length = unit ? Math.floor(span / size) + unit : isDeadline ? "<1m" : "now";
  const text = isDeadline ? `${length} left` : length;
  if (node.textContent !== text) node.textContent = text;
}

export function age(ts, { deadline = false } = {}) {
  if (Number.isNaN(Date.parse(ts))) return null;
  const title = FULL_TIME.format(new Date(ts));
  const node = make("time", { datetime: ts, title, "data-deadline": deadline });
  showAge(node);
  return node;
}

export const refreshAges = () => document.querySelectorAll("time").forEach(showAge);

/** Only an http(s) address becomes a link. Any other pointer is shown as text. */
function pointer(text) {
  const isLink = /^https?:\/\//i.test(text) && URL.canParse(text);
  const attributes = { href: text, target: "_blank", rel: "noopener noreferrer" };
  return isLink ? make("a.pointer", attributes, text) : make("code.pointer", {}, text);
}

export const pointerList = (texts) => texts.length > 0 && make("p.pointers", {}, texts.map(pointer));
