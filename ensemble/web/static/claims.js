// The claims as a tree, and the answer to "who holds this path?".

import { go } from "./address.js";
import { get, inTurn } from "./api.js";
import { find, holdStill, make, put } from "./dom.js";
import { showError } from "./feedback.js";
import { makePanel } from "./panel.js";
import { age, agentName, countThings, spell } from "./parts.js";
import { confirmRelease } from "./steering.js";

const HOLDERS_NAMED_MAX = 3;
const BUNDLE_ROWS_MIN = 6;

const input = find("#claims input");
const answer = find("#claims .answer");
let all, answered;

const sayOthers = (claims) => (claims.length > 1 ? ` and ${claims.length - 1} more` : "");

/** The claims are alike but for their paths. */
function renderHolder(claims) {
  const [claim] = claims;
  const terms = [claim.shared && "shared", claim.auto && "automatic", claim.checkout && `in ${claim.checkout} only`, claim.reason];
  const label = `Release ${claim.agent}’s claim on ${claim.label}${sayOthers(claims)}`;
  const click = () => confirmRelease(claim.agent, claims);
  return make(
    "span.holder",
    {},
    make("span.terms", {}, agentName(claim.agent), " ", make("bdi", {}, terms.filter(Boolean).join(", "))),
    age(claim.expiresAt ?? claim.since, { deadline: Boolean(claim.expiresAt) }),
    make("button.quiet.plus", { click, title: label, "aria-label": label, "data-stop": true }, "×"),
  );
}

/** Make one row of the many paths in a folder that were claimed at once. */
function bundleRows(rows) {
  const findDeed = ({ name, depth, claims }) =>
    claims.length === 1 && !name.endsWith("/") && `${depth} ${claims[0].agent} ${claims[0].since} ${claims[0].expiresAt}`;
  const runs = [];
  for (const row of rows) {
    if (runs.length && findDeed(row) && findDeed(row) === findDeed(runs.at(-1)[0])) runs.at(-1).push(row);
    else runs.push([row]);
  }
  return runs.flatMap((run) => (run.length < BUNDLE_ROWS_MIN ? run : { ...run[0], claims: run.flatMap((row) => row.claims), isBundle: true }));
}

function renderBranch({ name, depth, claims, isBundle }) {
  const holders = isBundle ? [claims] : claims.map((claim) => [claim]);
  const row = make(
    claims.length ? "li.branch" : "li.branch.folder",
    {},
    make("code", { title: claims[0]?.label }, name, isBundle && make("span.aside", {}, sayOthers(claims))),
    claims.length > 0 && make("span.holders", {}, holders.map(renderHolder)),
  );
  row.style.setProperty("--depth", depth);
  return row;
}

const showPanel = makePanel("claims", {
  rows: 10,
  rest: "Filter to find the others.",
  keyOf: (row) => row.path,
  render: renderBranch,
});

const showTree = ({ rows, total }) => showPanel(rows, total, rows.flatMap((row) => row.claims).length);

function renderAnswer(text, { holders, total }) {
  const path = make("code", {}, text);
  const history = make("button.review", { click: () => go("file", text) }, "History");
  // The text may be only the end of a path that is held, or no path at all.
  if (!holders.length && total) return [`${countThings(total, "claim")} ${total === 1 ? "mentions" : "mention"} `, path, "."];
  if (!holders.length) return ["Nobody holds ", path, text.includes("/") ? ". " : " in the project’s top folder. ", history];
  const names = [...new Set(holders.map(({ agent }) => spell(agent)))].join(", ");
  const labels = [...new Set(holders.map(({ label }) => label))];
  const through = holders.length > HOLDERS_NAMED_MAX ? `${holders.length} claims` : make("code", {}, labels.join(", "));
  return [path, ` is held by ${names}`, labels.join() !== text && [", through ", through], ". ", history];
}

const filter = inTurn(async () => {
  const text = input.value.trim();
  if (!text) return;
  try {
    const found = await get("claims", { text });
    const content = JSON.stringify([text, found]);
    if (text !== input.value.trim() || content === answered) return;
    answered = content;
    holdStill(() => {
      showTree(found);
      find("#claims .empty").hidden = true;
      put(answer, renderAnswer(text, found));
    });
  } catch (error) {
    answered = null;
    showError(answer, error);
  }
});

export function showClaims(claims = all) {
  all = claims;
  if (input.value.trim()) return void filter();
  answered = null;
  put(answer);
  showTree({ ...all, rows: bundleRows(all.rows) });
}

input.addEventListener("input", () => showClaims());
