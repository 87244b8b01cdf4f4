// The uncommitted lines by author, with Commit for an agent's, and Undo by file.

import { viewButton } from "./address.js";
import { get, post } from "./api.js";
import { ask, textField } from "./ask.js";
import { makeFileCard } from "./diff.js";
import { make, put, sync } from "./dom.js";
import { actionButton } from "./feedback.js";
import { agentName, countThings, hueOf, isHuman } from "./parts.js";
import { consequence, listPaths, makeUndoButton } from "./steering.js";

const sayPaths = (words, paths) => paths.length > 0 && consequence(`${words}: ${paths.join(", ")}.`);

/**
 * A dry run comes first, so that the dialog names the files, and nothing written later is taken.
 * With `keptMessage`, it makes the commit that the agent's sandbox kept it from making.
 */
export const commitButton = (agent, checkout, keptMessage) =>
  actionButton("Commit…", async () => {
    const whose = { agent, checkout, isKept: Boolean(keptMessage) };
    const plan = await post("commit", { ...whose, dryRun: true });
    ask({
      title: `Commit ${agent}’s lines`,
      content: [
        listPaths(plan.files.map(({ status, path }) => `${status} ${path}`)),
        sayPaths(`These changed while ${agent} was at work, and are only probably its own`, plan.probable),
        sayPaths("Left out, since others may have written them", plan.shared),
        sayPaths("Left out, since they build on another’s uncommitted lines", plan.waiting),
        keptMessage ? make("p.subject.words", {}, keptMessage) : textField("Commit message", { rows: 3, required: true }),
        consequence("It is an ordinary git commit, with your identity and hooks. Others’ lines and the working files stay as they are."),
      ],
      confirm: "Commit",
      draft: !keptMessage && { key: `commit:${checkout}:${agent}`, linesOf: agent },
      act: ({ body }) => post("commit", { ...whose, body, seen: plan.version }).then((made) => `Committed ${made.commit.slice(0, 7)}.`),
    });
  });

function renderAuthor(first) {
  const { agents, checkout } = first;
  const [facts, list] = [make("p.head"), make("ul.diffs")];
  const agent = agents.length === 1 && !isHuman(agents[0]) && agents[0];
  const node = make(`li.post.${hueOf(agents[0])}`, {}, facts, make("div.actions", {}, agent && commitButton(agent, checkout)), list);
  const load = ({ path }) => get("lines", { checkout, agents: agents.join(), path });
  const listActions = ({ path, probable }) => [
    agent && makeUndoButton("Undo these lines…", "undo-lines", { agent, checkout, path }),
    viewButton("History", "file", path),
    agent && probable && make("span.aside", {}, `probably ${agent}’s`),
  ];
  node.update = ({ files, added, removed, branch }) => {
    const where = [`${countThings(files.length, "file")}, +${added} −${removed}`, branch && `on ${branch}`, checkout !== "." && `in ${checkout}`];
    const who = agents.map((name, at) => [at > 0 && " or ", agentName(name)]);
    put(facts, make("span", {}, who), make("span.aside", {}, where.filter(Boolean).join(", ")));
    sync(list, files, (file) => file.path, (file, at) => makeFileCard(file, at, load, listActions));
  };
  node.update(first);
  return node;
}

/** Without an agent, it shows everyone's. */
export function linesView(agent) {
  const list = make("ul.posts");
  const empty = make("p.aside", { hidden: true }, agent ? `${agent} has no uncommitted lines.` : "Nothing is uncommitted.");
  async function load() {
    const groups = await get("authors", { agent: agent || null });
    sync(list, groups, (one) => `${one.checkout} ${one.agents}`, renderAuthor);
    empty.hidden = groups.length > 0;
  }
  const others = agent && make("div.actions.after", {}, viewButton("Everyone’s lines", "lines", ""));
  // An edit or a commit by hand leaves no event.
  return { title: "Uncommitted", body: [list, empty, others], load, isPolled: true };
}
