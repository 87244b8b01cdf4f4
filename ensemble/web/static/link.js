// Following the ledger, and saying when the page may be out of date.

import { find } from "./dom.js";

const RETRY_MS = 1000;
// Three missed heartbeats: a server can be suspended, and a connection can die without closing.
const SILENCE_MS = 6000;
const GIVE_UP_MS = 20000;
const SILENT = "ensemble web has stopped answering, so this may be out of date.";
const LOST = "The connection to ensemble web is lost, so this may be out of date.";
const EXPIRED = "This address has expired. Open the one that ensemble web printed last.";

let source, silence, retry;
let title = document.title;

function showLink(state, problem = "") {
  find("#link").textContent = find("#link").dataset.state = state;
  document.body.classList.toggle("stale", Boolean(problem));
  for (const banner of document.querySelectorAll(".problem")) {
    if (banner.textContent !== problem) banner.textContent = problem;
    banner.hidden = !problem;
  }
  document.title = problem ? `(${state.toLowerCase()}) ${title.replace(/^\(\S+\) /, "")}` : title;
}

export function setTitle(text) {
  title = text;
}

/** Follow the ledger, reconnecting for as long as it takes. This replaces an earlier `follow`. */
export function follow(routine, onGlance) {
  // What the server said last, which a heartbeat says is still so.
  let standing = ["Live"];
  const reconnectIn = (ms) => {
    clearTimeout(retry);
    retry = setTimeout(() => follow(routine, onGlance), ms);
  };
  const expectNews = () => {
    clearTimeout(silence);
    silence = setTimeout(() => showLink("No answer", SILENT), SILENCE_MS);
    reconnectIn(GIVE_UP_MS);
  };
  const listen = (name, handle) =>
    source.addEventListener(name, (event) => {
      expectNews();
      standing = handle(JSON.parse(event.data));
      showLink(...standing);
    });
  source?.close();
  source = new EventSource(routine ? "api/stream?all" : "api/stream");
  listen("glance", (glance) => (onGlance(glance), ["Live"]));
  listen("problem", (error) => ["Stalled", `${error.message} ${error.hint}`]);
  listen("heartbeat", () => standing);
  source.addEventListener("error", () => {
    if (source.readyState === EventSource.CLOSED) showLink("Offline", EXPIRED);
    else showLink("Reconnecting", LOST);
    source.close();
    clearTimeout(silence);
    reconnectIn(RETRY_MS);
  });
  expectNews();
}
