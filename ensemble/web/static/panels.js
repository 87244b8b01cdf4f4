// The four lists of the board: needs, agents, handoffs and claims.

import { find, make, sync } from "./dom.js";
import {
  acceptButton,
  cancelButton,
  confirmRelease,
  dismissButton,
  openCompose,
  reassignButton,
  replyForm,
  retryButton,
  seenButton,
} from "./forms.js";
import { icon } from "./icons.js";
import { age, agentName, formatCount, hueOf, pill, route } from "./parts.js";
import { threadButton } from "./thread.js";

const FOLDED_ROWS = { needs: 5, agents: 12, handoffs: 6, claims: 12 };
const FULL_LISTS = {
  needs: "The rest follow as you clear these.",
  agents: "For all, run ensemble status.",
  handoffs: "For all, run ensemble messages --open.",
  claims: "For all, run ensemble claims.",
};

const STATE_WORDS = { absent: "never seen", waiting: "waiting for you" };
const REQUESTS = ["blocker", "question", "handoff"];
const STALLS = ["stalled", "overdue", "untaken"];

const unfolded = new Set();

// Work that has not moved is never offered "Mark done": that would start what waits for it.
function listActions(need) {
  const { kind, agent, messageId } = need;
  if (kind === "failed") return [reassignButton(messageId), retryButton(messageId), dismissButton(messageId)];
  if (STALLS.includes(kind)) return [need.type === "handoff" && reassignButton(messageId), cancelButton(messageId)];
  if (kind === "held") {
    const retry = need.cause === "failed" && reassignButton(need.dependency, "Reassign that one…");
    return [retry, cancelButton(messageId)];
  }
  if (kind === "result") return [seenButton(messageId)];
  if (kind === "overwritten") return [acceptButton(need.changeId)];
  if (need.claims) {
    const click = () => confirmRelease(agent, need.claims);
    return [make("button", { click, "data-stop": true }, "Release…")];
  }
  return [];
}

function renderReply({ kind, type, cause, agent, from, messageId: replyTo }) {
  if (REQUESTS.includes(kind) || (STALLS.includes(kind) && type !== "handoff")) {
    return replyForm({ to: from, replyTo, type: "result", label: "Answer" });
  }
  return cause === "stopped" && replyForm({ to: agent, replyTo, type: "note", label: "Write to" });
}

function renderNeed(need) {
  const { kind, agent, messageId, advice, command } = need;
  const text = make("span.text", {}, need.text);
  const [reply, actions] = [renderReply(need), listActions(need)];
  const isByCommand = kind === "overwritten" || !(reply || actions.length);
  const says = need.says.replace(/from human$/i, "from you");
  return make(
    "li.need",
    { "data-kind": kind },
    icon(kind),
    make(
      "div.what",
      {},
      make("p.says", {}, agent && agentName(agent), ` ${says} `, age(need.ts)),
      messageId ? threadButton(messageId, text) : text,
      need.reason && make("p.aside.text", {}, need.reason),
      isByCommand && make("p.aside", {}, advice, command ? [": ", make("code", {}, command)] : "."),
      reply,
    ),
    make("div.actions", {}, actions),
  );
}

function renderAgent({ name, runtime, state, unread, handoff, lastSeenAt }) {
  const click = () => openCompose({ to: name });
  const label = `Hand off to ${name}`;
  return make(
    `li.card.tile.${hueOf(name)}`,
    { "data-state": state },
    make("p.who", {}, agentName(name), make("button.quiet.plus", { click, title: label, "aria-label": label }, "+")),
    make(
      "p.facts",
      {},
      make("span.state", {}, STATE_WORDS[state] ?? state),
      state !== "working" && age(lastSeenAt),
      runtime && make("span.runtime", {}, runtime),
    ),
    handoff ? threadButton(handoff.messageId, make("span.text", {}, handoff.text)) : make("p.aside", {}, "No handoff"),
    unread > 0 && make("p.unread", {}, `${formatCount(unread)} unread`),
  );
}

function renderHandoff({ messageId, from, to, state, ts, text }) {
  const head = make("span.head", {}, route(from, to), pill(state), age(ts));
  return make("li.handoff", {}, threadButton(messageId, head, make("span.text", {}, text)));
}

function renderHolder(claim) {
  const terms = [claim.shared && "shared", claim.auto && "automatic", claim.checkout && `in ${claim.checkout} only`];
  const label = `Release ${claim.agent}’s claim on ${claim.label}`;
  const click = () => confirmRelease(claim.agent, [claim]);
  return make(
    "span.holder",
    {},
    make("span.terms", {}, [...terms, claim.reason].filter(Boolean).join(", ")),
    agentName(claim.agent),
    age(claim.expiresAt ?? claim.since, { deadline: Boolean(claim.expiresAt) }),
    make("button.quiet.plus", { click, title: label, "aria-label": label, "data-stop": true }, "×"),
  );
}

function renderBranch({ name, depth, claims }) {
  const row = make(
    claims.length ? "li.branch" : "li.branch.folder",
    {},
    make("code", { title: claims[0]?.label }, name),
    make("span.holders", {}, claims.map(renderHolder)),
  );
  row.style.setProperty("--depth", depth);
  return row;
}

function showPanel(id, items, { total, listed = items.length, keyOf, render }) {
  const section = find(`#${id}`);
  const redraw = () => showPanel(id, items, { total, listed, keyOf, render });
  const isOpen = unfolded.has(id);
  const focusedKey = document.activeElement?.closest(`#${id} [data-key]`)?.dataset.key;
  // Folding must not hide a whole kind of need, or an answer that is being typed.
  const folded = items.filter(
    (item, at) => at < FOLDED_ROWS[id] || item.kind !== items[at - 1].kind || keyOf(item) === focusedKey,
  );
  sync(find("ul", section), isOpen ? items : folded, keyOf, (item) => {
    const node = render(item);
    node.dataset.key = keyOf(item);
    return node;
  });
  find("ul", section).hidden = !items.length;
  find(".empty", section).hidden = items.length > 0;
  find(".count", section).textContent = total ? formatCount(total) : "";
  const more = find(".more", section);
  const cut = listed < total ? `Showing ${listed} of ${formatCount(total)}. ${FULL_LISTS[id]} ` : "";
  more.hidden = items.length === folded.length;
  more.textContent = isOpen ? `${cut}Show fewer` : `Show ${items.length - folded.length} more`;
  more.ariaExpanded = String(isOpen);
  more.onclick = () => {
    if (!unfolded.delete(id)) unfolded.add(id);
    redraw();
  };
}

export function showPanels({ needs, agents, handoffs, claims, counts }) {
  showPanel("needs", needs, {
    total: counts.needs,
    keyOf: (need) => need.id,
    render: renderNeed,
  });
  showPanel("agents", agents, { total: counts.agents, keyOf: (agent) => agent.name, render: renderAgent });
  showPanel("handoffs", handoffs, { total: counts.handoffs, keyOf: (one) => one.messageId, render: renderHandoff });
  showPanel("claims", claims, {
    total: counts.claims,
    listed: claims.flatMap((row) => row.claims).length,
    keyOf: (row) => row.path,
    render: renderBranch,
  });
  sync(find("#agent-names"), agents.map(({ name }) => name), String, (value) => make("option", { value }));
}
