// Written by `ensemble install`; `ensemble uninstall` removes it.
// It passes OpenCode's events to `ensemble hook opencode`, which makes every decision.
import { spawn } from "node:child_process";
import { existsSync, unwatchFile, watchFile } from "node:fs";
import { homedir } from "node:os";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";
import { callHook } from "../helper/client.js";

const PROGRAM = ["ensemble"];
const HOOK = ["hook", "opencode"];
const HOOK_MS_MAX = 5_000;
const WATCH_MS = 250;
// Each idle session costs a hook call whenever the journal changes.
const WOKEN_SESSIONS_MAX = 8;
const READING_TOOLS = ["read", "glob", "grep", "webfetch", "websearch"];
const TURN_ENDS = {
  "session.execution.succeeded": "succeeded",
  "session.execution.failed": "failed",
  "session.execution.interrupted": "interrupted",
};

// Never rejects: OpenCode denies the tool call whose hook throws.
function runPlain(flags, input) {
  return new Promise((resolve) => {
    try {
      // Detached, since a one-shot run ends its process group while the last hook is at work.
      const detached = process.platform !== "win32";
      const options = { stdio: ["pipe", "pipe", "ignore"], timeout: HOOK_MS_MAX, detached };
      const child = spawn(PROGRAM[0], [...PROGRAM.slice(1), ...HOOK, ...flags], options);
      let out = "";
      child.on("error", () => resolve("")).on("close", () => resolve(out));
      child.stdout.setEncoding("utf8").on("data", (text) => (out += text));
      child.stdin.on("error", () => {}).end(input);
    } catch {
      resolve("");
    }
  });
}

const ask = async (payload) => parse(await callHook([...PROGRAM, ...HOOK], process.env, payload, runPlain));

function parse(text) {
  try {
    return JSON.parse(text) ?? {};
  } catch {
    return {};
  }
}

const describe = ({ action, resources = [] }) => `permission for ${action}: ${resources.join(", ")}`;

const own = fileURLToPath(import.meta.url);
const isProjectCopy = own.endsWith(join(".opencode", "plugins", basename(own)));

function hasUserCopy() {
  const base = process.env.XDG_CONFIG_HOME || join(homedir(), ".config");
  return existsSync(join(base, "opencode", "plugins", basename(own)));
}

async function setup(ctx) {
  if (isProjectCopy && hasUserCopy()) return undefined;
  // By id, the one that finished a turn most recently last.
  const sessions = new Map();
  const journals = new Set();
  // Only a private server is the child of its client.
  const client = process.argv.includes("--stdio") ? process.ppid : undefined;
  let isOpen = true;

  async function find(id) {
    if (!sessions.has(id)) {
      const info = await ctx.session.get({ sessionID: id }).catch(() => ({}));
      const parent = info.parentID && (await find(info.parentID));
      const cwd = info.location?.directory ?? ctx.location.directory;
      if (!sessions.has(id)) sessions.set(id, { id, cwd, lead: parent?.lead ?? parent?.id });
    }
    return sessions.get(id);
  }

  async function hook(session, type, fields = {}) {
    const origin = { pid: process.pid, client_pid: client, lead_id: session.lead };
    const answer = await ask({ type, session_id: session.id, cwd: session.cwd, ...origin, ...fields });
    if (isOpen && answer.watch && !journals.has(answer.watch)) {
      journals.add(answer.watch);
      watchFile(answer.watch, { interval: WATCH_MS, persistent: false }, wake);
    }
    return answer;
  }

  // A synthetic message stays in the conversation, and is not shown as the user's.
  async function tell(session, { text }, resume = false) {
    if (!text) return;
    const message = { sessionID: session.id, text, description: "ensemble", delivery: "steer", resume };
    await ctx.session.synthetic(message).catch((error) => console.error("ensemble:", error));
  }

  async function wake() {
    const idle = [...sessions.values()].filter((one) => one.isIdle).slice(-WOKEN_SESSIONS_MAX);
    for (const session of idle) await tell(session, await hook(session, "journal_changed"), true);
  }

  async function close(session) {
    sessions.delete(session.id);
    await hook(session, "end");
  }

  async function finishTurn(session, type, { error }) {
    if (session.lead) return close(session);
    const has_members = [...sessions.values()].some((one) => one.lead === session.id);
    const answer = await hook(session, type, { has_members, last_assistant_message: session.words, detail: error?.message });
    session.words = undefined;
    if (answer.text) return tell(session, answer, true);
    sessions.delete(session.id);
    sessions.set(session.id, session);
    session.isIdle = true;
    // Mail may have come after the last look, while the session did not yet count as idle.
    if (type === "succeeded") await tell(session, await hook(session, "journal_changed"), true);
  }

  async function follow() {
    for await (const { type, data } of ctx.event.subscribe()) {
      if (!isOpen) return;
      const session = sessions.get(data?.sessionID);
      if (!session) continue;
      if (type === "session.execution.started") session.isIdle = false;
      else if (type === "session.compaction.ended") await tell(session, await hook(session, "start"));
      else if (type === "session.text.ended") session.words = data.text;
      else if (type === "permission.asked") await hook(session, "asked", { tool_use_id: data.id, detail: describe(data) });
      else if (type === "permission.replied") await hook(session, "replied", { tool_use_id: data.requestID });
      else if (type === "session.deleted") await close(session);
      else if (Object.hasOwn(TURN_ENDS, type)) await finishTurn(session, TURN_ENDS[type], data);
    }
  }

  await ctx.session.hook("prompt", async ({ sessionID, prompt }) => {
    const session = await find(sessionID);
    const type = session.hasStarted ? "prompt" : "start";
    session.hasStarted = true;
    session.isIdle = false;
    await tell(session, await hook(session, type, { prompt: prompt?.text }));
  });

  await ctx.tool.hook("execute.before", async ({ tool, sessionID, id, input }) => {
    if (READING_TOOLS.includes(tool)) return;
    const session = await find(sessionID);
    const answer = await hook(session, "execute.before", { tool_name: tool, tool_use_id: id, tool_input: input });
    if (answer.kind === "deny") throw new Error(answer.text);
    await tell(session, answer);
  });

  await ctx.tool.hook("execute.after", async ({ tool, sessionID, id, input, status, result }) => {
    const session = await find(sessionID);
    const is_failed = status !== "completed" || Boolean(result?.output?.exit);
    const tool_response = READING_TOOLS.includes(tool) ? undefined : result?.content;
    const is_backgrounded = result?.output?.status === "running";
    const call = { tool_name: tool, tool_use_id: id, tool_input: input, tool_response, is_failed, is_backgrounded };
    await tell(session, await hook(session, "execute.after", call));
  });

  follow().catch((error) => isOpen && console.error("ensemble:", error));

  return async () => {
    isOpen = false;
    for (const journal of journals) unwatchFile(journal, wake);
    await Promise.all([...sessions.values()].map(close));
  };
}

export default { id: isProjectCopy ? "ensemble" : "ensemble.user", setup };
