// One message or note, with what became of it.

import { go } from "./address.js";
import { make } from "./dom.js";
import { renderFootprint } from "./files.js";
import { outlinePost } from "./messages.js";
import { age, agentName, hueOf, pill, pointerList, route, shorten, spell } from "./parts.js";
import { prose } from "./prose.js";
import { doneButton, listRemedies } from "./steering.js";

function describeStep({ action, to, failed }) {
  if (action === "done") return failed ? "marked it failed" : "marked it done";
  return { ack: "acked", cancel: "cancelled it", reassign: `reassigned it to ${spell(to)}` }[action];
}

function renderStep(step) {
  const { action, from, ts, body = "", late } = step;
  const words = body.replace(action === "cancel" ? /^cancelled(: )?/ : /^auto-closed by .*/, "");
  const verb = describeStep(step) + (late ? ", too late to count" : "");
  return make("li", {}, agentName(from), ` ${verb}`, words && [": ", make("bdi", {}, words)], " ", age(ts));
}

function renderWait(messageId) {
  return make("button.file", { click: () => go("thread", messageId) }, messageId);
}

/** The ledger's own notices mostly repeat a step that is shown already, so each takes one line. */
export function renderNotice({ to, body, prose: tree }) {
  const summary = make("summary", {}, `Notice to ${spell(to)}: ${shorten(body)}`);
  return make("li.notice", {}, make("details", {}, summary, prose(tree)));
}

export function renderPost(post) {
  const { messageId, from, to, type = "note", state, ts, body, pointers, steps = [], footprint, late, after } = post;
  const message = outlinePost(post);
  const kind = post.notice ? "notice" : late ? `late ${type}` : message.type === "task" ? "typed task" : type;
  return make(
    `li.post.${hueOf(from)}`,
    { "data-id": messageId },
    make("p.head", {}, to ? route(from, to) : agentName(from), make("span.aside", {}, kind), state && pill(state), footprint?.fate && pill(footprint.fate), age(ts)),
    make("div.body", {}, prose(post.prose)),
    post.lastWord && make("div.later", {}, make("p.says", {}, "Its last word"), prose(post.lastWord)),
    pointerList(pointers),
    state === "held" && make("p.pointers", {}, make("span.aside", {}, "Waits for"), after.map(renderWait)),
    steps.length > 0 && make("ul.steps", {}, steps.map(renderStep)),
    footprint && renderFootprint(messageId, footprint),
    messageId && make("div.actions", {}, listRemedies(message), doneButton(message)),
  );
}
