// One outline for each kind of need and of mail, on a grid of 16.

import { draw } from "./dom.js";

export const OUTLINES = {
  blocker: "M5.5 2h5L14 5.5v5L10.5 14h-5L2 10.5v-5zM8 5v3.5M8 11h0",
  question: "M5.5 5.5a2.5 2.5 0 1 1 3.8 2.1C8.5 8.1 8 8.6 8 9.7M8 12.7h0",
  handoff: "M3 8h10M9 4l4 4-4 4",
  overdue: "M2 8a6 6 0 1 0 12 0A6 6 0 1 0 2 8M8 5v3l2 1.5",
  failed: "M4 4l8 8M12 4l-8 8",
  absent: "M2 3.5h12v9H2zM2 4.5L8 9l6-4.5",
  stuck: "M3.5 7.5h9v6h-9zM5.5 7.5V5a2.5 2.5 0 0 1 5 0v2.5",
  permission: "M6 4v8M10 4v8",
  error: "M8 2.5l6 11H2zM8 7v2.5M8 11.5h0",
  stalled: "M4 2.5h8M4 13.5h8M5 2.5V5l6 6v2.5M11 2.5V5l-6 6v2.5",
  capped: "M13 8a5 5 0 1 1-1.5-3.5M12 2v3H9",
  untaken: "M2.5 9.5h3l1 2h3l1-2h3v4h-11zM8 2.5V8M6 6l2 2 2-2",
  held: "M2 8h6M5.5 5.5L8 8l-2.5 2.5M12 3v10",
  result: "M3 8.5l3.5 3.5L13 4.5",
  dropped: "M1.5 8h3.5M11 8h3.5M5.9 5.9l4.2 4.2M10.1 5.9l-4.2 4.2",
  uncommitted: "M1.5 8h4M10.5 8h4M5.5 8a2.5 2.5 0 1 0 5 0a2.5 2.5 0 1 0-5 0",
  overwritten: "M5.5 3.5l-3 3 3 3M2.5 6.5H10a3.2 3.2 0 0 1 0 6.4H7",
  clash: "M2.5 2.5h7v7h-7zM6.5 6.5h7v7h-7z",
  unchecked: "M8 2l5 2v4c0 3-2 5-5 6-3-1-5-3-5-6V4zM8 5.5v3M8 10.7h0",
  unguarded: "M8 2l5 2v4c0 3-2 5-5 6-3-1-5-3-5-6V4zM2 2l12 12",
  note: "M3.5 5.5h9M3.5 10.5h6",
  reassign: "M3 5.5h9M10 3l2.5 2.5L10 8M13 10.5H4M6 8l-2.5 2.5L6 13",
  cancelled: "M3.5 8h9",
  branch: "M4.5 2.5v11M11.5 3v1.5c0 3.5-7 2-7 6",
  backlog: "M3 4h10M3 8h10M3 12h10",
};

export const icon = (kind) =>
  draw("svg", { class: "icon", viewBox: "0 0 16 16", "aria-hidden": true }, draw("path", { d: OUTLINES[kind] ?? OUTLINES.error }));
