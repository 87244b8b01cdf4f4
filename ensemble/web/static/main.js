// Wiring: the stream to the panels, and the page's own controls to their commands.

import { go } from "./address.js";
import { showAgents, showHandoffs } from "./agents.js";
import { alertTo } from "./alerts.js";
import { showClaims } from "./claims.js";
import { watchClicks } from "./clicks.js";
import { openCompose } from "./compose.js";
import { find, holdStill } from "./dom.js";
import { announceDraft } from "./drafts.js";
import { refreshDrawer, startDrawer } from "./drawer.js";
import { feed } from "./feed.js";
import { offerAgents } from "./filters.js";
import { finished } from "./finished.js";
import { watchFocus } from "./focus.js";
import { onKey } from "./keys.js";
import { follow, setTitle } from "./link.js";
import { showNeeds } from "./needs.js";
import { formatCount, hueOf, refreshAges, setClock, setPeople } from "./parts.js";
import { watchRemarks } from "./remarks.js";
import { openSearch, refreshSearch } from "./search.js";
import { openStorage } from "./storage.js";
import { showTimeline } from "./timeline.js";
import { watchDrafts } from "./unsent.js";
import { markAllSeen, noteHead } from "./visit.js";

const AGE_REFRESH_MS = 5000;

let head;

// Nothing can be typed before the first glance, which says whose drafts to load.
function start({ scope }) {
  openStorage(scope, announceDraft);
  watchDrafts();
  watchRemarks();
  startDrawer();
  document.addEventListener("keydown", onKey);
  find("#open-compose").disabled = find("#board").hidden = false;
}

function showHeader({ project, counts }) {
  setTitle(`${counts.needs ? `(${formatCount(counts.needs)}) ` : ""}${project} · ensemble`);
  const icon = counts.needs ? "icon-needs.svg" : "icon.svg";
  if (find("#icon").getAttribute("href") !== icon) find("#icon").href = icon;
  find("#project").textContent = project;
}

function showBoard(glance) {
  const { counts, needs, agents, handoffs, claims } = glance;
  const isBlank = !counts.needs && !counts.handoffs && !counts.claims && glance.feed.every(({ kind }) => kind === "init") && !agents.some((one) => one.uncommittedCount);
  find("#begin").hidden = !isBlank;
  for (const part of ["#needs", "#finished", ".pair", "#timeline"]) find(part).hidden = isBlank;
  showNeeds({ needs, total: counts.needs });
  showAgents(agents, counts.agents);
  offerAgents(agents);
  showHandoffs(handoffs, counts.handoffs);
  showClaims({ rows: claims, total: counts.claims });
  showTimeline(glance);
}

function showHistory() {
  feed.advance(head);
  finished.advance(head);
  refreshDrawer(head);
  refreshSearch();
}

function showGlance(glance) {
  setClock(glance.now);
  setPeople(glance.people);
  if (head === undefined) start(glance);
  // In order of arrival, so that another browser deals much the same colours.
  for (const agent of glance.agents.toSorted((a, b) => a.firstSeq - b.firstSeq)) hueOf(agent.name);
  const isBehind = head !== glance.head || document.body.classList.contains("stale");
  head = glance.head;
  noteHead(head);
  showHeader(glance);
  holdStill(() => showBoard(glance));
  if (isBehind) showHistory();
  alertTo(glance);
}

const connect = () => follow(find("#routine").checked, showGlance);

document.addEventListener("mousedown", ({ target }) => target.matches("dialog") && target.close());
for (const button of document.querySelectorAll("[data-close]")) {
  button.addEventListener("click", () => button.closest("dialog").close());
}
find("#open-search").addEventListener("click", openSearch);
find("#open-compose").addEventListener("click", () => openCompose());
find("#open-lines").addEventListener("click", () => go("lines", ""));
find("#mark-seen").addEventListener("click", () => {
  markAllSeen();
  showHistory();
});
find("#routine").addEventListener("change", () => {
  connect();
  feed.restart();
});
watchClicks();
watchFocus();
setInterval(refreshAges, AGE_REFRESH_MS);
connect();
