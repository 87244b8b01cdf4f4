// A message with everything that was said about it, and the form that replies to any of them.

import { get } from "./api.js";
import { makeComposer } from "./composer.js";
import { make, offer, sync } from "./dom.js";
import { readDraft } from "./drafts.js";
import { isOpenRequest, isWork, listReplies, nameMessage, outlinePost } from "./messages.js";
import { isHuman, pointerList } from "./parts.js";
import { renderNotice, renderPost } from "./post.js";

/** Mail keeps the journal's order; a note goes before the first mail that began later than it. */
function listPosts({ messages, notes }) {
  const posts = [];
  for (const message of messages) {
    // Reassigning sends a handoff anew, and it must not come after what was said about it.
    const at = posts.findIndex((post) => [post.replyTo, post.about].includes(message.messageId));
    posts.splice(at < 0 ? posts.length : at, 0, message);
  }
  for (const note of notes) {
    const at = posts.findIndex((post) => post.ts > note.ts && !post.steps?.some(({ ts }) => ts < note.ts));
    posts.splice(at < 0 ? posts.length : at, 0, note);
  }
  return posts;
}

/** Guess which message a reply is for: one that has a draft, or else one that waits for an answer. */
function guessTarget(targets, openedId) {
  const opened = targets.find((one) => one.messageId === openedId);
  const hasDraft = (one) => readDraft(one.messageId);
  const waits = (one) => isOpenRequest(one) && (isHuman(one.to) || one.type === "blocker");
  if (opened && (hasDraft(opened) || (isOpenRequest(opened) && !isWork(opened)))) return opened;
  return targets.findLast(hasDraft) ?? targets.findLast(waits) ?? opened ?? targets.at(-1);
}

export function threadView(id) {
  const posts = make("ul.posts");
  const extras = make("div.extras");
  const picker = make("select", { input: () => pick(picker.value) });
  const slot = make("div");
  const footer = make("div.respond", { hidden: true, tabindex: -1 }, make("label.target", {}, "Reply to", picker), slot);
  let thread, targetId;
  let isPicked = false;

  function pick(messageId) {
    targetId = messageId;
    isPicked = true;
    showFooter();
  }

  function showFooter() {
    const all = thread.messages.map(outlinePost);
    const isTarget = (one) => readDraft(one.messageId) || ((!one.notice || one.messageId === thread.messageId) && listReplies(one).length);
    const targets = all.filter((one) => one.from && isTarget(one));
    const isBegun = isPicked || slot.contains(document.activeElement) || readDraft(targetId);
    const target = (isBegun && all.find((one) => one.messageId === targetId)) || guessTarget(targets, thread.messageId);
    targetId = target?.messageId;
    footer.hidden = !target;
    offer(picker, targets.map((one) => [one.messageId, nameMessage(one)]), targetId);
    sync(slot, target ? [target] : [], (one) => one.messageId, makeComposer);
    for (const post of posts.children) post.classList.toggle("is-target", targets.length > 1 && post.dataset.id === targetId);
  }

  async function load() {
    const isFirstLook = !thread;
    thread = await get("thread", { id });
    const render = (post) => (post.notice && post.messageId !== thread.messageId ? renderNotice(post) : renderPost(post));
    sync(posts, listPosts(thread), (post) => post.messageId ?? `${post.ts} ${post.body}`, render);
    const lists = [
      ["Also points to", thread.pointers],
      ["Claimed for this", thread.claims.map(({ agent, label }) => `${agent}: ${label}`)],
    ].filter(([, items]) => items.length);
    sync(extras, lists, ([title]) => title, ([title, items]) => make("div", {}, make("h3", {}, title), pointerList(items)));
    showFooter();
    if (isFirstLook) [...posts.children].find((post) => post.dataset.id === thread.messageId)?.scrollIntoView({ block: "nearest" });
  }

  return { title: "Thread", body: [posts, extras], footer, load };
}
