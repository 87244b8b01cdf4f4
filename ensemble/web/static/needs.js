// What needs the person, each with what they can do about it.

import { go, opener, viewButton } from "./address.js";
import { asSeen, get, post } from "./api.js";
import { openCompose } from "./compose.js";
import { makeComposer } from "./composer.js";
import { button, find, holdStill, make, put } from "./dom.js";
import { readDraft } from "./drafts.js";
import { actionButton } from "./feedback.js";
import { icon } from "./icons.js";
import { commitButton } from "./lines.js";
import { makePanel } from "./panel.js";
import { age, agentName, shorten } from "./parts.js";
import { prose } from "./prose.js";
import { confirmRelease, confirmRemoval, doneButton, listRemedies, undoButton } from "./steering.js";

const REQUESTS = ["blocker", "question", "handoff"];
const STALLS = ["stalled", "overdue", "untaken", "error"];
const REASON_TITLES = { failed: "The reason given", error: "The error" };
// A click that ends the typing must land before the rows move.
const LINGER_MS = 500;

let latest = { needs: [], total: 0 };
let shown = [];

const findTypingKey = () => document.activeElement.closest("#needs .reply")?.closest("li").dataset.key;

function listActions(need) {
  const { kind, agent, messageId, changeId } = need;
  if (need.isOver) return [];
  if (kind === "uncommitted") return [viewButton("Diff", "lines", agent), commitButton(agent, ".", need.text)];
  if (need.type === "task") return [...listRemedies(need), doneButton(need)];
  if (STALLS.includes(kind)) return listRemedies(need);
  if (need.claims) return [make("button", { click: () => confirmRelease(agent, need.claims), "data-stop": true }, "Release…")];
  switch (kind) {
    case "failed":
      return [...listRemedies(need), actionButton("Dismiss", () => post("ack", { messageId, ...asSeen(need) }))];
    case "held":
      return [viewButton("Open that one", "thread", need.dependency), listRemedies(need)[1]];
    case "absent":
      return [...listRemedies(need), button(`Remove ${agent}…`, () => confirmRemoval(agent))];
    case "result":
      return [actionButton("Mark seen", () => post("seen", { messageId }))];
    case "overwritten":
      return [viewButton("Diff", "changes", changeId), undoButton("Undo…", changeId), actionButton("Dismiss", () => post("dismiss", { changeId }))];
    case "dropped":
      return [viewButton("What did it", "changes", changeId), actionButton("Dismiss", () => post("dismiss", { changeId }))];
    case "capped":
      return [button(`Write to ${agent}…`, () => openCompose(agent, "note"))];
    default:
      return [];
  }
}

function takesReply({ kind, type, cause }) {
  // Nobody is there to read it.
  if (type === "task" && cause === "gone") return false;
  if (kind === "error") return Boolean(type);
  return REQUESTS.includes(kind) || (STALLS.includes(kind) && (type !== "handoff" || cause === "stopped"));
}

/** Show the start of a message, which leads to its thread. */
function renderQuote({ prose: tree, isCut }, messageId) {
  const click = ({ target }) => target.closest("a") || String(getSelection()) || go("thread", messageId);
  const more = isCut && make("button.read-on", { click: () => go("thread", messageId) }, "Read on…");
  return [make("div.quote.leads", { click }, prose(tree)), more];
}

function renderText({ kind, messageId, text, quote, reasonQuote }) {
  const reason = reasonQuote && [make("p.says", {}, REASON_TITLES[kind] ?? "Its last words"), prose(reasonQuote.prose)];
  return [quote ? renderQuote(quote, messageId) : make("p.quote.words", {}, text), reason && make("div.later", {}, reason)];
}

/** The task is in the person's own words. What they need to read is the agent's. */
const renderTask = ({ messageId, text, reasonQuote }) => [
  make("p.aside", {}, "On the task ", make("q", { dir: "auto" }, shorten(text))),
  reasonQuote && renderQuote(reasonQuote, messageId),
];

function renderFacts(need) {
  const { kind, agent, messageId, advice, command, followUps, start } = need;
  // Only git can bring back a commit.
  const isByCommand = kind === "dropped" || !(need.isOver || takesReply(need) || listActions(need).some(Boolean));
  const says = make("span.says", {}, agent && agentName(agent), ` ${need.says.replace(/from human$/i, "from you")} `, age(need.ts));
  return [
    messageId ? opener("thread", messageId, says) : make("p", {}, says),
    need.type === "task" && REQUESTS.includes(kind) ? renderTask(need) : renderText(need),
    followUps.map((one) =>
      make("div.later", {}, make("p.says", {}, agentName(one.from), " added ", age(one.ts)), renderQuote(one.quote, one.messageId)),
    ),
    start && make("div.aside", {}, prose(start)),
    isByCommand && make("p.aside", {}, advice, command ? [": ", make("code", {}, command)] : "."),
    need.isOver && make("p.over", {}, "This no longer needs you. What you typed is kept."),
  ];
}

/** A need says nothing of why it left, so the reply form is told how its message stands now. */
async function showFate(need, form) {
  const { messages } = await get("thread", { id: need.messageId });
  const { to, state } = messages.find((one) => one.messageId === need.messageId);
  if (shown.some((one) => one.key === need.key && one.isOver)) form.update({ ...need, to, state });
}

// The row outlives changes to its need, so that typing in it is never interrupted.
function renderNeed(first) {
  const [mark, facts, slot, actions] = [make("div"), make("div"), make("div.slot"), make("div.actions")];
  const row = make("li.need", { "data-key": first.key }, mark, facts, actions, slot);
  row.update = (need) => {
    row.dataset.kind = need.kind;
    put(mark, icon(need.kind));
    put(facts, renderFacts(need));
    put(actions, listActions(need));
    if (need.isOver) showFate(need, slot.firstChild).catch(reportError);
    else if (slot.firstChild) slot.firstChild.update(need);
    else if (takesReply(need)) put(slot, makeComposer(need));
  };
  row.update(first);
  return row;
}

const showPanel = makePanel("needs", {
  rows: 5,
  rest: "The rest follow as you clear these.",
  keyOf: (need) => need.key,
  render: renderNeed,
  // Folding must not hide a whole kind of need, or an answer that is being written.
  isKept: (need, above) => need.kind !== above.kind || need.key === findTypingKey() || readDraft(need.messageId),
});

export function showNeeds({ needs, total } = latest) {
  latest = { needs, total };
  // A message keeps its row while it passes from one kind of need to another.
  const isFirst = (need) => need.messageId && needs.find((one) => one.messageId === need.messageId) === need;
  const rows = needs.map((need) => ({ ...need, key: isFirst(need) ? need.messageId : need.id }));
  const at = shown.findIndex(({ key }) => key === findTypingKey());
  if (at >= 0 && !rows.some(({ key }) => key === shown[at].key)) {
    // The list is cut, so a need that left it may only have been pushed out.
    const isSending = find("[aria-disabled]", document.activeElement.closest(".reply"));
    rows.splice(at, 0, isSending ? shown[at] : { ...shown[at], isOver: needs.length === total });
  }
  shown = rows;
  showPanel(rows, total, needs.length);
  document.dispatchEvent(new Event("drafts"));
}

// The stream may tell of an answer before its response does.
find("#needs").addEventListener("sent", () => showNeeds());
find("#needs").addEventListener("focusout", () => setTimeout(() => holdStill(showNeeds), LINGER_MS));
