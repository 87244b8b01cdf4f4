// The changes of a handoff, and the history of a file, with their diffs and Undo.

import { viewButton } from "./address.js";
import { get } from "./api.js";
import { renderDiff } from "./diff.js";
import { make, put, sync } from "./dom.js";
import { errorLine, showError } from "./feedback.js";
import { fileButton } from "./files.js";
import { age, agentName, hueOf, pill, spell } from "./parts.js";
import { undoButton } from "./steering.js";

const PAGE_CHANGES = 10;
const FILES_MAX = 40;

function renderFacts({ changeId, agents, unsure, ts, about, branch, checkout, partial, files, commits, hits, undoes, undoneBy }, id) {
  const who = agents.length ? agents.map((name, at) => [at > 0 && " or ", agentName(name)]) : "no agent";
  const where = [undoes && "an undo", branch && `on ${branch}`, checkout !== "." && `in ${checkout}`, partial && "not every file was looked at"];
  const harm = (hits ?? []).filter((hit) => hit.lost || hit.kind === "removed");
  return [
    make("p.head", {}, make("span", {}, unsure && "perhaps ", who), make("span.aside", {}, where.filter(Boolean).join(", ")), undoneBy && pill("undone"), age(ts)),
    harm.map((hit) => make("p.error", {}, `This removed uncommitted work of ${spell(hit.agent)}.`)),
    (commits ?? []).map((commit) => make("p.aside", {}, make("code", {}, commit.id.slice(0, 7)), ` ${commit.subject}`)),
    make("p.pointers", {}, files.slice(0, FILES_MAX).map(fileButton), files.length > FILES_MAX && make("span.aside", {}, `and ${files.length - FILES_MAX} more`)),
    make(
      "div.actions",
      {},
      files.length > 0 && !undoneBy && undoButton("Undo…", changeId),
      about && about !== id && viewButton("Its handoff", "thread", about),
      make("code.aside", {}, changeId),
    ),
  ];
}

function renderChange(change, { id, path }) {
  const [facts, diffs, line] = [make("div"), make("div"), errorLine()];
  const node = make(`li.post.${hueOf(change.agents[0])}`, {}, facts, diffs, line);
  // The diff never changes, so it is asked for once.
  node.update = (latest) => put(facts, renderFacts(latest, id));
  node.update(change);
  get("diff", { id: change.changeId, path }).then(
    ({ text, isCut }) => {
      const rest = ["The diff is cut here. For all of it: ", make("code", {}, `ensemble changes ${change.changeId} --diff`)];
      put(diffs, renderDiff(text), isCut && make("p.aside", {}, rest));
    },
    (error) => showError(line, error),
  );
  return node;
}

function listView(title, query) {
  const list = make("ul.posts");
  const top = make("div.actions");
  const empty = make("p.aside", { hidden: true }, "No change is recorded. Changes are recorded for agents with hooks.");
  const line = errorLine();
  const click = () => load(PAGE_CHANGES).catch((error) => showError(line, error));
  const more = make("button.more", { hidden: true, click }, "Show older changes");
  let limit = PAGE_CHANGES;

  async function load(extra = 0) {
    limit += extra;
    const found = await get("changes", { ...query, limit: limit + 1 });
    sync(list, found.slice(0, limit), (change) => change.changeId, (change) => renderChange(change, query));
    more.hidden = found.length <= limit;
    empty.hidden = found.length > 0;
    if (query.id && found.length > 1 && !top.children.length) put(top, undoButton("Undo all…", query.id));
  }

  return { title, body: [top, list, empty, more, line], load };
}

export const changesView = (id) => listView("Changes", { id });
export const fileView = (path) => listView("History", { path });
