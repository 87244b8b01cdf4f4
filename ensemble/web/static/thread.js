// The thread drawer: a message with everything that was said about it.

import { get } from "./api.js";
import { find, make, sync } from "./dom.js";
import { cancelButton, doneButton, replyForm } from "./forms.js";
import { age, agentName, hueOf, isHuman, pill, pointer, route } from "./parts.js";

const STEP_VERBS = { ack: "acked", cancel: "cancelled it", reassign: "reassigned it" };

const drawer = find("#thread");
let shownId;
let lastRequest = 0;

export const threadButton = (messageId, ...content) =>
  make("button.opens", { click: () => openThread(messageId), "data-stop": true }, content);

export function openThread(messageId) {
  shownId = messageId;
  showThread({ messageId, messages: [], notes: [], claims: [], pointers: [] });
  if (!drawer.open) drawer.showModal();
  refreshThread();
}

export async function refreshThread() {
  if (!drawer.open) return;
  const request = ++lastRequest;
  try {
    const thread = await get("thread", { id: shownId });
    if (request === lastRequest) showThread(thread);
  } catch (error) {
    if (request === lastRequest) find(".scroll > .error", drawer).textContent = error.message;
  }
}

function renderStep({ action, from, ts, body }, isFailure) {
  const verb = STEP_VERBS[action] ?? (isFailure ? "marked it failed" : "closed it");
  const words = action === "cancel" ? body?.replace(/^cancelled(: )?/, "") : body;
  const remark = words && !words.startsWith("auto-closed by ") ? `: ${words}` : "";
  return make("li", {}, agentName(from), ` ${verb}${remark} `, age(ts));
}

function renderPost({ from, to, type, state, ts, body, pointers, events = [], failed, late }) {
  const steps = events.filter(({ action }) => action in STEP_VERBS || action === "done");
  // An ending that a reassignment follows was a failure, or there would have been nothing to move.
  const lastMove = steps.findLastIndex(({ action }) => action === "reassign");
  return make(
    `li.post.${hueOf(from)}`,
    {},
    make("p.head", {}, to ? route(from, to) : agentName(from), make("span.aside", {}, late ? `late ${type}` : type), state && pill(state), age(ts)),
    make("p.body", {}, body ?? "This message is not in the journal."),
    pointers.length > 0 && make("p.pointers", {}, pointers.map(pointer)),
    steps.length > 0 && make("ul.steps", {}, steps.map((step, at) => renderStep(step, failed || at < lastMove))),
  );
}

/** Decide whom a reply goes to. An open question is answered; work under way gets a remark. */
function planReply(message) {
  const { messageId: replyTo, from, to, type, status } = message;
  const isOpen = status !== "done";
  // Nobody has it yet, so there is nobody to write to and nothing that could be done.
  if (["held", "offered"].includes(message.state)) return { replyTo, isOpen };
  if (isOpen && !isHuman(from) && (isHuman(to) || type !== "handoff")) {
    return { to: from, replyTo, type: "result", label: "Answer", isOpen };
  }
  return { to: isHuman(from) || isOpen ? to : from, replyTo, type: "note", label: "Write to", isOpen };
}

function showThread({ messageId, messages, notes, claims, pointers }) {
  const list = find(".posts", drawer);
  const isFirstLook = !list.children.length;
  // Mail keeps the journal's order; a note goes before the first mail that is later than it.
  const posts = [...messages];
  for (const note of notes) {
    const at = posts.findIndex((post) => post.ts > note.ts);
    posts.splice(at < 0 ? posts.length : at, 0, note);
  }
  find("header code", drawer).textContent = messageId;
  find(".scroll > .error", drawer).textContent = "";
  sync(list, posts, (post) => post.messageId ?? `${post.ts} ${post.body}`, renderPost);
  const extras = [
    ["Also points to", pointers],
    ["Claimed for this", claims.map(({ agent, label }) => `${agent}: ${label}`)],
  ].filter(([, items]) => items.length);
  sync(find(".extras", drawer), extras, ([title]) => title, ([title, items]) =>
    make("div", {}, make("h3", {}, title), make("p.pointers", {}, items.map(pointer))),
  );
  const message = messages.find((one) => one.messageId === messageId && one.from);
  sync(find("footer", drawer), message ? [planReply(message)] : [], (plan) => plan.replyTo, (plan) =>
    make("div.respond", {}, plan.to && replyForm(plan), plan.isOpen && [plan.to && doneButton(messageId), cancelButton(messageId)]),
  );
  if (isFirstLook && message) list.children[posts.indexOf(message)].scrollIntoView({ block: "nearest" });
}
