// The agents, and the handoffs that they have open.

import { opener } from "./address.js";
import { openCompose } from "./compose.js";
import { find, make, sync } from "./dom.js";
import { icon } from "./icons.js";
import { makePanel } from "./panel.js";
import { age, agentName, countThings, excerpt, formatCount, hueOf, pill, route } from "./parts.js";
import { confirmRemoval } from "./steering.js";

const STATE_WORDS = { absent: "never seen", waiting: "waiting for you" };
const OTHER_RECIPIENTS = ["anyone", "everyone", "you"];

const signButton = (sign, label, click) => make("button.quiet.plus", { click, title: label, "aria-label": label }, sign);

function renderFiles({ name, uncommitted, uncommittedCount }) {
  const names = uncommitted.map((path) => path.split("/").at(-1)).join(", ");
  const content = [make("span.count-of", {}, `${countThings(uncommittedCount, "file")} uncommitted`), make("span.text", {}, names)];
  return make("div.files", { title: uncommitted.join("\n") }, opener("lines", name, content));
}

function renderAgent(agent) {
  const { name, runtime, state, unread, task, branch, checkout, uncommittedCount, lastSeenAt } = agent;
  // A live session would bring its name straight back.
  const isRemovable = ["absent", "gone"].includes(state) || (state === "idle" && !runtime);
  return make(
    `li.card.tile.${hueOf(name)}`,
    { "data-state": state },
    make(
      "p.who",
      {},
      agentName(name),
      isRemovable && signButton("×", `Remove ${name}`, () => confirmRemoval(name, lastSeenAt)),
      signButton("+", `Hand off to ${name}`, () => openCompose(name)),
    ),
    make(
      "p.facts",
      {},
      make("span.state", {}, STATE_WORDS[state] ?? state),
      state !== "working" && age(lastSeenAt),
      runtime && make("span.runtime", {}, runtime),
    ),
    branch && make("p.branch-of", { title: checkout === "." ? null : `In ${checkout}` }, icon("branch"), make("code", {}, branch)),
    task ? opener("thread", task.messageId, make("span.text", { dir: "auto" }, task.state !== state && [pill(task.state), " "], task.text)) : make("p.aside", {}, "No task"),
    uncommittedCount > 0 && renderFiles(agent),
    unread > 0 && make("p.unread", {}, `${formatCount(unread)} unread`),
  );
}

function renderHandoff({ messageId, from, to, state, ts, text }) {
  const head = make("span.head", {}, route(from, to), pill(state), age(ts));
  return make("li.handoff", {}, opener("thread", messageId, head, excerpt(text)));
}

const showTiles = makePanel("agents", {
  rows: 12,
  rest: "Search for the others by name.",
  keyOf: (agent) => agent.name,
  render: renderAgent,
});

export const showHandoffs = makePanel("handoffs", {
  rows: 6,
  rest: "For the others, filter the feed by Handoffs.",
  keyOf: (handoff) => handoff.messageId,
  render: renderHandoff,
});

export function showAgents(agents, total) {
  showTiles(agents, total);
  const names = new Set([...agents.map(({ name }) => name), ...OTHER_RECIPIENTS]);
  sync(find("#agent-names"), [...names], String, (value) => make("option", { value }));
}
