// The timeline: a lane for each agent, arrows for mail and bars for claims.

import { go } from "./address.js";
import { draw, find, make, put } from "./dom.js";
import { OUTLINES } from "./icons.js";
import { agentName, hueOf, isHuman, spell } from "./parts.js";

const AXIS = 26;
const LINE = 17;
const BAR = 15;
const BAR_TOP = LINE + 8;
const MARGIN = 26;
const TARGET = matchMedia("(pointer: coarse)").matches ? 44 : 16;
const STEP_MIN = Math.max(TARGET, 22);
const STEP_MAX = 72;
const TICK_GAP = 110;
const CHAR_WIDTH = 6.2;
const CLOCK = { hour: "numeric", minute: "2-digit" };
const TIME = new Intl.DateTimeFormat([], CLOCK);
const DAY_AND_TIME = new Intl.DateTimeFormat([], { month: "short", day: "numeric", ...CLOCK });
const SIGNS = { ...OUTLINES, blocker: "M8 3.5v5.5M8 12.5h0", done: OUTLINES.result };
const LEGEND = ["handoff", "question", "blocker", "result", "note", "failed"];

const scroller = find(".lane-scroll");
let latest, drawn, drawnWidth;
let followsLatest = true;

const keyOf = (name) => (isHuman(name) ? "human" : name.toLowerCase());
const measureLane = (lane) => Math.max(2 * LINE, BAR_TOP + lane.rows.length * (BAR + 2) + 3);

function drawTicks(steps, xOf, height) {
  const ticks = [];
  const today = new Date().toDateString();
  let last = { x: -Infinity };
  steps.forEach(({ ts }, column) => {
    const moment = new Date(ts);
    const x = xOf(column);
    if (Number.isNaN(+moment) || x - last.x < TICK_GAP) return;
    const label = (moment.toDateString() === today ? TIME : DAY_AND_TIME).format(moment);
    // An unchanged time is repeated once it may have scrolled out of view.
    if (label === last.label && x - last.x < scroller.clientWidth - TICK_GAP) return;
    last = { x, label };
    ticks.push(draw("line", { class: "tick", x1: x, x2: x, y1: AXIS - 4, y2: height }));
    ticks.push(draw("text", { class: "time", x: x - 16, y: 16 }, label));
  });
  return ticks;
}

function drawBar({ agent, path, start, end }, y, xOf, width) {
  const left = start < 0 ? -4 : xOf(start);
  const right = end === null ? width + 4 : Math.max(xOf(end), left + 6);
  const room = Math.floor((right - left - 14) / CHAR_WIDTH);
  const label = path.length <= room ? path : room > 3 ? `…${path.slice(1 - room)}` : "";
  // A claim that lasts is labelled at the right, which is the end in view.
  const place = end === null ? { x: width - 6, "text-anchor": "end" } : { x: Math.max(left, 0) + 5 };
  return draw(
    "g",
    { class: `bar ${hueOf(agent)}` },
    draw("title", {}, `${agent} ${end === null ? "holds" : "held"} ${path}`),
    draw("rect", { x: left, y, width: right - left, height: BAR, rx: 4 }),
    draw("text", { class: `bar-label ${hueOf(agent)}`, ...place, y: y + 11 }, label),
  );
}

function drawSign(kind, x, y) {
  if (!Object.hasOwn(SIGNS, kind)) return draw("circle", { class: "dot", cx: x, cy: y, r: 3.2 });
  return [
    draw("circle", { class: "badge", cx: x, cy: y, r: 7.5 }),
    draw("path", { class: "sign", d: SIGNS[kind], transform: `translate(${x} ${y}) scale(0.7) translate(-8 -8)` }),
  ];
}

function drawStep({ seq, kind, actor, verb, to, text, messageId }, x, yOf) {
  const from = yOf(actor);
  const end = to && kind !== "retire" ? yOf(to) : from;
  const sign = Math.sign(end - from);
  const size = kind === "handoff" ? 5 : 3.5;
  const label = [spell(actor), verb, to && spell(to), text && `: ${text}`].filter(Boolean).join(" ");
  const open = () => go("thread", messageId);
  const keydown = (event) => ["Enter", " "].includes(event.key) && (event.preventDefault(), open());
  const asButton = { role: "button", "aria-label": label, tabindex: sign ? 0 : -1, click: open, keydown };
  return draw(
    "g",
    { class: `step ${hueOf(actor)}`, "data-kind": kind, "data-seq": seq, ...(messageId ? asButton : {}) },
    draw("title", {}, label),
    draw("rect", { class: "target", x: x - TARGET / 2, y: Math.min(from, end) - TARGET / 2, width: TARGET, height: Math.abs(end - from) + TARGET, rx: 8 }),
    sign && draw("line", { x1: x, x2: x, y1: from, y2: end - sign * size * 1.6 }),
    sign && draw("path", { class: "tip", d: `M${x} ${end}l${-size} ${-sign * size * 1.8}h${2 * size}z` }),
    drawSign(kind, x, from),
  );
}

function redraw() {
  if (!latest || !scroller.clientWidth) return;
  const { lanes, steps } = latest;
  // The names decide how much room is left, so they come first.
  put(find(".lane-names"), lanes.map(renderName));
  const content = JSON.stringify([latest, scroller.clientWidth]);
  if (content === drawn) return;
  [drawn, drawnWidth] = [content, scroller.clientWidth];
  const room = scroller.clientWidth - 2 * MARGIN;
  const step = Math.min(Math.max(room / Math.max(steps.length, 1), STEP_MIN), STEP_MAX);
  const width = Math.floor(Math.max(scroller.clientWidth, steps.length * step + 2 * MARGIN));
  const xOf = (column) => Math.round(MARGIN + column * step);
  const tops = new Map();
  let height = AXIS;
  for (const lane of lanes) {
    tops.set(keyOf(lane.agent), height);
    height += measureLane(lane);
  }
  const yOf = (name) => tops.get(keyOf(name)) + LINE;
  const picture = draw(
    "svg",
    { width, height: height + 6, role: "group" },
    drawTicks(steps, xOf, height + 6),
    lanes.map(({ agent }) => draw("line", { class: `lane ${hueOf(agent)}`, x1: 0, x2: width, y1: yOf(agent), y2: yOf(agent) })),
    lanes.flatMap(({ agent, rows }) =>
      rows.flatMap((row, at) => row.map((bar) => drawBar(bar, yOf(agent) - LINE + BAR_TOP + at * (BAR + 2), xOf, width))),
    ),
    steps.map((entry, column) => !entry.path && drawStep(entry, xOf(column), yOf)),
  );
  // Labels go on top, so that an arrow passes behind them.
  picture.append(...picture.querySelectorAll(".bar-label"));
  replacePicture(picture);
}

/** Show the newest events or, if the person has scrolled back, the ones that they are looking at. */
function replacePicture(picture) {
  const findStep = (old) => old && find(`[data-seq="${old.dataset.seq}"]`, picture);
  const placeOf = (node) => node.getBoundingClientRect().left;
  const anchor = [...scroller.querySelectorAll(".step")].find((step) => placeOf(step) >= placeOf(scroller));
  const place = anchor && placeOf(anchor);
  const focused = scroller.contains(document.activeElement) && document.activeElement;
  scroller.replaceChildren(picture);
  if (followsLatest) scroller.scrollLeft = scroller.scrollWidth;
  else if (findStep(anchor)) scroller.scrollLeft += placeOf(findStep(anchor)) - place;
  if (focused) (findStep(focused) ?? scroller).focus({ preventScroll: true });
}

function renderName(lane) {
  const omitted = lane.omitted > 0 && make("small", {}, `+${lane.omitted} claims`);
  const node = make("li", { title: lane.agent }, agentName(lane.agent), omitted);
  node.style.height = `${measureLane(lane)}px`;
  return node;
}

/** The person has one lane, under however many names they acted. */
function joinOwnLanes(lanes) {
  const own = lanes.filter(({ agent }) => isHuman(agent));
  const joined = { agent: "human", rows: own.flatMap(({ rows }) => rows), omitted: own.reduce((sum, lane) => sum + lane.omitted, 0) };
  return own.length ? [joined, ...lanes.filter((lane) => !own.includes(lane))] : lanes;
}

export function showTimeline({ timeline, feed }) {
  const entries = new Map(feed.map((entry) => [entry.seq, entry]));
  latest = { lanes: joinOwnLanes(timeline.lanes), steps: timeline.steps.map((seq) => entries.get(seq)) };
  redraw();
}

const renderKey = (kind) =>
  make("span", {}, draw("svg", { class: "step hue-7", "data-kind": kind, width: 16, height: 16 }, drawSign(kind, 8, 8)), kind);

find(".legend").prepend(...LEGEND.map(renderKey));
scroller.addEventListener("scroll", () => {
  // A change of width scrolls too, and that is not the person looking back.
  if (scroller.clientWidth !== drawnWidth) return;
  followsLatest = scroller.scrollWidth - scroller.scrollLeft - scroller.clientWidth < STEP_MIN;
});
new ResizeObserver(() => requestAnimationFrame(redraw)).observe(scroller);
