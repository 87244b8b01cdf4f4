// The review of a task, a handoff or a change, and the lists of single changes.

import { viewButton } from "./address.js";
import { get } from "./api.js";
import { makeFileCard } from "./diff.js";
import { make, put, sync } from "./dom.js";
import { errorLine, showError } from "./feedback.js";
import { renderCommits } from "./files.js";
import { refold } from "./focus.js";
import { age, agentName, countThings, hueOf, isHuman, pill, route } from "./parts.js";
import { prose } from "./prose.js";
import { undoButton } from "./steering.js";

const PAGE_CHANGES = 10;
const NOTHING = "No change is recorded. Changes are recorded for agents with hooks.";

function renderChangeFacts({ change, fate }) {
  const { agents, unsure, ts, branch, checkout, partial, hits, undoes } = change;
  const who = agents.length ? agents.map((name, at) => [at > 0 && " or ", agentName(name)]) : "Outside any tool call";
  const where = [undoes && "an undo", branch && `on ${branch}`, checkout !== "." && `in ${checkout}`, partial && "not every file was looked at"];
  const harm = (hits ?? []).filter((hit) => hit.lost || hit.kind === "removed");
  return [
    make("p.head", {}, make("span", {}, unsure && "perhaps ", who), make("span.aside", {}, where.filter(Boolean).join(", ")), fate && pill(fate), age(ts)),
    harm.map((hit) => make("p.error", {}, `This removed uncommitted work of ${isHuman(hit.agent) ? "yours" : hit.agent}.`)),
  ];
}

function renderAsked({ asked, quote, fate, branch, fileCount, changes }) {
  const size = `${countThings(fileCount, "file")}, in ${countThings(changes, "change")}${branch ? `, on ${branch}` : ""}`;
  return [
    make("p.head", {}, route(asked.from, asked.to), pill(asked.state), fate && pill(fate), age(asked.ts)),
    make("div.asked", {}, prose(quote.prose), quote.isCut && make("p.aside", {}, "…")),
    make("p.aside", {}, changes ? size : NOTHING),
  ];
}

/** Show the files of a review. `id` is what Undo takes back, and `shownPath` needs no link to itself. */
function makeReview(first, id, shownPath) {
  const [facts, list, rest] = [make("div.facts-of"), make("ul.diffs"), make("p.aside")];
  const node = make("li.post", {}, facts, list, rest);
  const listActions = ({ path, fate }) => [
    fate !== "undone" && undoButton("Undo this file…", id, path),
    path !== shownPath && viewButton("History", "file", path),
  ];
  const renderFile = (file, at) => makeFileCard(file, at, ({ path }) => get("diff", { id, path }), listActions);
  node.update = (review) => {
    const { asked, change, files, fileCount, fate, commits, changes } = review;
    const thread = asked?.messageId ?? change.about;
    node.classList.add(hueOf(asked ? asked.to : change.agents[0]));
    put(facts, asked ? renderAsked(review) : renderChangeFacts(review), renderCommits(commits));
    const actions = [
      fileCount > 1 && fate !== "undone" && !shownPath && undoButton("Undo all…", id),
      thread && viewButton(asked ? "Its thread" : "What it was for", "thread", thread),
      asked && changes > 1 && viewButton("Each change", "steps", id),
      shownPath && viewButton("The whole change", "changes", id),
    ];
    facts.append(make("div.actions", {}, actions));
    sync(list, files, (file) => file.path, renderFile);
    put(rest, fileCount > files.length && `And ${countThings(fileCount - files.length, "more file")}.`);
  };
  node.update(first);
  return node;
}

export function reviewView(id) {
  const body = make("ul.posts");
  const load = async () => sync(body, [await get("net", { id })], () => id, (review) => makeReview(review, id));
  return { title: "Review", body, load, hasDiffs: true };
}

function listView(title, query) {
  const list = make("ul.posts");
  const empty = make("p.aside", { hidden: true }, NOTHING);
  const line = errorLine();
  const click = () => refold(list, more, () => load(PAGE_CHANGES)).catch((error) => showError(line, error));
  const more = make("button.more", { hidden: true, click }, "Show older changes");
  let limit = PAGE_CHANGES;

  async function load(extra = 0) {
    limit += extra;
    const found = await get("changes", { ...query, limit: limit + 1 });
    const render = (one) => makeReview(one, one.change.changeId, query.path);
    sync(list, found.slice(0, limit), (one) => one.change.changeId, render);
    more.hidden = found.length <= limit;
    empty.hidden = found.length > 0;
  }

  return { title, body: [list, empty, more, line], load, hasDiffs: true };
}

export const stepsView = (id) => listView("Each change", { id });
export const fileView = (path) => listView("History", { path });
