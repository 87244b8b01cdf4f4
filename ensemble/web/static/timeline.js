// The timeline: a lane for each agent, arrows for mail and bars for claims.

import { draw, find, make } from "./dom.js";
import { agentName, hueOf, spell } from "./parts.js";
import { openThread } from "./thread.js";

const AXIS = 26;
const LINE = 17;
const BAR = 15;
const BAR_TOP = LINE + 8;
const MARGIN = 26;
const STEP_MIN = 20;
const STEP_MAX = 72;
const TICK_GAP = 110;
const CHAR_WIDTH = 6.2;
const CLOCK = { hour: "numeric", minute: "2-digit" };
const TIME = new Intl.DateTimeFormat([], CLOCK);
const DAY_AND_TIME = new Intl.DateTimeFormat([], { month: "short", day: "numeric", ...CLOCK });

const scroller = find(".lane-scroll");
let latest, drawn;
let followsLatest = true;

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

function drawStep({ kind, actor, verb, to, text, messageId }, x, yOf) {
  const from = yOf(actor);
  const end = to && kind !== "retire" ? yOf(to) : from;
  const sign = Math.sign(end - from);
  const size = kind === "handoff" ? 5 : 3.5;
  const label = [spell(actor), verb, to && spell(to), text && `: ${text}`].filter(Boolean).join(" ");
  const open = () => openThread(messageId);
  const keydown = (event) => ["Enter", " "].includes(event.key) && (event.preventDefault(), open());
  const asButton = { role: "button", "aria-label": label, tabindex: sign ? 0 : -1, click: open, keydown };
  return draw(
    "g",
    { class: `step ${hueOf(actor)}`, "data-kind": kind, ...(messageId ? asButton : {}) },
    draw("title", {}, label),
    draw("rect", { class: "target", x: x - 8, y: Math.min(from, end) - 8, width: 16, height: Math.abs(end - from) + 16, rx: 8 }),
    sign && draw("line", { x1: x, x2: x, y1: from, y2: end - sign * size * 1.6 }),
    sign && draw("path", { d: `M${x} ${end}l${-size} ${-sign * size * 1.8}h${2 * size}z` }),
    draw("circle", { cx: x, cy: from, r: kind === "handoff" ? 4 : 3.2 }),
  );
}

function redraw() {
  if (!latest || !scroller.clientWidth) return;
  const { lanes, steps } = latest;
  const content = JSON.stringify([latest, scroller.clientWidth]);
  if (content === drawn) return;
  drawn = content;
  const room = scroller.clientWidth - 2 * MARGIN;
  const step = Math.min(Math.max(room / Math.max(steps.length, 1), STEP_MIN), STEP_MAX);
  const width = Math.floor(Math.max(scroller.clientWidth, steps.length * step + 2 * MARGIN));
  const xOf = (column) => Math.round(MARGIN + column * step);
  const tops = new Map();
  let height = AXIS;
  for (const lane of lanes) {
    tops.set(lane.agent.toLowerCase(), height);
    height += measureLane(lane);
  }
  const yOf = (name) => tops.get(name.toLowerCase()) + LINE;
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
  const { scrollLeft } = scroller;
  const hadFocus = scroller.contains(document.activeElement);
  scroller.replaceChildren(picture);
  scroller.scrollLeft = followsLatest ? width : scrollLeft;
  if (hadFocus) scroller.focus({ preventScroll: true });
  find(".lane-names").replaceChildren(...lanes.map(renderName));
}

function renderName(lane) {
  const omitted = lane.omitted > 0 && make("small", {}, `+${lane.omitted} claims`);
  const node = make("li", { title: lane.agent }, agentName(lane.agent), omitted);
  node.style.height = `${measureLane(lane)}px`;
  return node;
}

export function showTimeline({ timeline, feed }) {
  const entries = new Map(feed.map((entry) => [entry.seq, entry]));
  latest = { lanes: timeline.lanes, steps: timeline.steps.map((seq) => entries.get(seq)) };
  redraw();
}

scroller.addEventListener("scroll", () => {
  followsLatest = scroller.scrollWidth - scroller.scrollLeft - scroller.clientWidth < STEP_MIN;
});
new ResizeObserver(() => requestAnimationFrame(redraw)).observe(scroller);
