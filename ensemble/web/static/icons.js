// One outline for each kind of need, on a grid of 16.

import { draw } from "./dom.js";

const OUTLINES = {
  blocker: "M5.5 2h5L14 5.5v5L10.5 14h-5L2 10.5v-5zM8 5v3.5M8 11h0",
  question: "M5.5 5.5a2.5 2.5 0 1 1 3.8 2.1C8.5 8.1 8 8.6 8 9.7M8 12.7h0",
  handoff: "M3 8h10M9 4l4 4-4 4",
  overdue: "M2 8a6 6 0 1 0 12 0A6 6 0 1 0 2 8M8 5v3l2 1.5",
  failed: "M4 4l8 8M12 4l-8 8",
  absent: "M2 3.5h12v9H2zM2 4.5L8 9l6-4.5",
  stuck: "M3.5 7.5h9v6h-9zM5.5 7.5V5a2.5 2.5 0 0 1 5 0v2.5",
};

export const icon = (kind) =>
  draw("svg", { class: "icon", viewBox: "0 0 16 16", "aria-hidden": true }, draw("path", { d: OUTLINES[kind] }));
