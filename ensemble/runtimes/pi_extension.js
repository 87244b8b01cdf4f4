// Written by `ensemble install`; `ensemble uninstall` removes it.
// It passes Pi's events to `ensemble hook pi`, which makes every decision.
import { spawn } from "node:child_process";
import { existsSync, unwatchFile, watchFile } from "node:fs";
import { homedir } from "node:os";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";
import { callHook } from "../helper/client.js";

const PROGRAM = ["ensemble"];
const HOOK = ["hook", "pi"];
const HOOK_MS_MAX = 5_000;
const COMMAND_MS_MAX = 60_000;
const CONFIRM_MS_MAX = 300_000;
const WATCH_MS = 250;
const READING_TOOLS = ["read", "grep", "find", "ls"];

const flag = (name, value) => (value === undefined || value === "" ? [] : [`${name}=${value}`]);
const when = (condition, word) => (condition ? [word] : []);
const limit = (p) => flag("--limit", p.limit);
const closing = (p) => [...flag("--body", p.body), "--", p.messageId ?? ""];
const holding = (p) => [...when(p.force, "--force"), "--", p.path ?? ""];

// The tool's actions, each with the arguments that it adds to the command of the same name.
const ACTIONS = {
  init: () => [],
  status: () => [],
  board: () => [],
  claims: () => ["--json"],
  doctor: () => ["--json"],
  note: () => ["--file=-"],
  send: (p) => ["--file=-", ...flag("--type", p.type), ...flag("--reply-to", p.replyTo), "--", p.to ?? ""],
  ack: closing,
  done: closing,
  messages: (p) => ["--json", ...limit(p), ...when(p.open, "--open")],
  inbox: (p) => [...when(p.sinceLastRead, "--since-last-read"), ...when(p.clear === false, "--no-clear")],
  audit: (p) => ["--json", ...limit(p)],
  timeline: (p) => ["--json", ...limit(p)],
  overview: (p) => ["--json", ...limit(p)],
  claim: holding,
  release: holding,
};
const ACTING = ["init", "note", "send", "ack", "done", "inbox", "claim", "release"];
const PARAMETERS = {
  type: "object",
  required: ["action"],
  properties: {
    action: { type: "string", enum: Object.keys(ACTIONS) },
    to: { type: "string", description: "send: the recipient" },
    type: { type: "string", enum: ["handoff", "question", "blocker", "result", "note", "ack"] },
    body: { type: "string" },
    replyTo: { type: "string", description: "send: the id that this answers" },
    messageId: { type: "string", description: "ack, done" },
    path: { type: "string", description: "claim, release" },
    force: { type: "boolean" },
    clear: { type: "boolean" },
    sinceLastRead: { type: "boolean" },
    open: { type: "boolean" },
    limit: { type: "number" },
    agent: { type: "string", description: "Leave it out to act as yourself" },
    root: { type: "string" },
  },
};

function toolArguments(p) {
  if (!Object.hasOwn(ACTIONS, p?.action)) return ["--help"];
  const agent = ACTING.includes(p.action) ? flag("--agent", p.agent) : [];
  return [p.action, ...flag("--root", p.root), ...agent, ...ACTIONS[p.action](p)];
}

function commandArguments(line) {
  const words = [...line.matchAll(/"([^"]*)"|'([^']*)'|(\S+)/g)].map((m) => m[1] ?? m[2] ?? m[3]);
  const start = words[0] === "--root" ? 2 : 0;
  if (words.length <= start) return [...words, "status"];
  // Here, unlike on the command line, these two take the agent as a plain word.
  if (["init", "inbox"].includes(words[start]) && /^\w/.test(words[start + 1] ?? "")) {
    words.splice(start + 1, 0, "--agent");
  }
  return words;
}

// Never rejects: Pi blocks the tool call whose handler throws.
function run(args, ctx, { input = "", timeout = COMMAND_MS_MAX, signal } = {}) {
  return new Promise((resolve) => {
    const fail = (error) => resolve({ code: 1, out: "", err: `Cannot run ${PROGRAM[0]}: ${error.message}` });
    try {
      const env = { ...process.env, PI_SESSION_ID: ctx.sessionManager.getSessionId() };
      const child = spawn(PROGRAM[0], [...PROGRAM.slice(1), ...args], { cwd: ctx.cwd, env, timeout, signal });
      const result = { out: "", err: "" };
      child.on("error", fail).on("close", (code) => resolve({ ...result, code }));
      child.stdout.setEncoding("utf8").on("data", (text) => (result.out += text));
      child.stderr.setEncoding("utf8").on("data", (text) => (result.err += text));
      child.stdin.on("error", () => {}).end(input);
    } catch (error) {
      fail(error);
    }
  });
}

const show = ({ out, err }) => (out + err).trim();
const message = (content) => ({ customType: "ensemble", content, display: true });

function parse(text) {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

// With a copy in the project and one for the user, the user's does the work.
function isSpareCopy() {
  const own = fileURLToPath(import.meta.url);
  const home = process.env.PI_CODING_AGENT_DIR ?? join(homedir(), ".pi", "agent");
  const users = join(home, "extensions", basename(own));
  return own.endsWith(join(".pi", "extensions", basename(own))) && existsSync(users);
}

export default function (pi) {
  if (isSpareCopy()) return;
  let stopWatching = () => {};
  let wake = async () => {};
  // What is to be said with the result of each of the model's own calls.
  const remarks = new Map();
  // When the user allowed each call that was put to them.
  const allowedAt = new Map();
  let lastAnswer = {};

  async function hook(event, ctx) {
    const session = { session_id: ctx.sessionManager.getSessionId(), cwd: ctx.cwd, mode: ctx.mode };
    const runPlain = async (flags, input) => (await run([...HOOK, ...flags], ctx, { input, timeout: HOOK_MS_MAX })).out;
    const payload = { ...event, ...session, pid: process.pid };
    const answer = parse(await callHook([...PROGRAM, ...HOOK], process.env, payload, runPlain)) ?? {};
    if (answer.watch) watch(answer.watch, ctx);
    return answer;
  }

  function watch(journal, ctx) {
    stopWatching();
    const check = async () => {
      try {
        if (!ctx.isIdle()) return;
        const { text } = await hook({ type: "journal_changed" }, ctx);
        if (text) pi.sendMessage(message(text), { triggerTurn: true, deliverAs: "steer" });
      } catch {
        // The session was replaced meanwhile, and its successor has a watcher of its own.
      }
    };
    watchFile(journal, { interval: WATCH_MS, persistent: false }, check);
    wake = check;
    stopWatching = () => {
      unwatchFile(journal, check);
      wake = async () => {};
    };
  }

  async function brief({ type, reason }, ctx) {
    const { text } = await hook({ type, reason }, ctx);
    if (text) pi.sendMessage(message(text));
  }

  // A call that a script makes has the id `<parent>/<n>`, and its result goes to the script alone.
  function remark({ toolCallId, parentToolCallId }, text) {
    const id = parentToolCallId?.replace(/(\/\d+)+$/, "") ?? toolCallId;
    if (text) remarks.set(id, new Set([...(remarks.get(id) ?? []), text]));
  }

  const tool = {
    name: "ensemble",
    label: "Ensemble",
    description: "Use the ledger that this project's coding agents share: mail, notes and claims on paths.",
    parameters: PARAMETERS,
    async execute(_id, params, signal, _onUpdate, ctx) {
      const done = await run(toolArguments(params), ctx, { input: params.body ?? "", signal });
      const text = show(done);
      const details = { result: parse(done.out) ?? text };
      return { content: [{ type: "text", text }], details, isError: done.code !== 0 };
    },
  };

  pi.registerCommand("ensemble", {
    description: "Run an ensemble command, such as status, inbox or send",
    async handler(line, ctx) {
      const done = await run(commandArguments(line ?? ""), ctx);
      ctx.ui.notify(show(done), done.code === 0 ? "info" : "error");
    },
  });

  pi.on("session_start", async (event, ctx) => {
    // Two tools of one name stop Pi, and the Node pi-ensemble has one of this name.
    if (!pi.getAllTools().some(({ name }) => name === tool.name)) pi.registerTool(tool);
    await brief(event, ctx);
  });

  pi.on("session_compact", brief);

  pi.on("before_agent_start", async ({ type, messageType, prompt }, ctx) => {
    const { text } = await hook({ type, messageType, prompt }, ctx);
    return text ? { message: message(text) } : undefined;
  });

  pi.on("tool_call", async (event, ctx) => {
    const { type, toolName, toolCallId, parentToolCallId, input } = event;
    if (READING_TOOLS.includes(toolName)) return undefined;
    const call = toolName === "ensemble" ? { arguments: toolArguments(input) } : {};
    const { kind, text } = await hook({ type, toolName, toolCallId, parentToolCallId, input, ...call }, ctx);
    if (kind === "context") remark(event, text);
    if (kind === "ask") {
      const question = `${text}\n\n${input.command ?? JSON.stringify(input)}`;
      const allowed = ctx.hasUI && (await ctx.ui.confirm("Allow this?", question, { timeout: CONFIRM_MS_MAX }));
      if (allowed) allowedAt.set(toolCallId, Date.now());
      return allowed ? undefined : { block: true, reason: `${text} The user has not allowed it.` };
    }
    return kind === "deny" ? { block: true, reason: text } : undefined;
  });

  pi.on("tool_result", async (event, ctx) => {
    const { type, toolName, toolCallId, parentToolCallId, input, isError, content, structuredContent } = event;
    const tool_response = READING_TOOLS.includes(toolName) ? undefined : content.map((part) => part.text);
    const call = { type, toolName, toolCallId, parentToolCallId, input, isError, tool_response };
    if (allowedAt.has(toolCallId)) call.duration_ms = Date.now() - allowedAt.get(toolCallId);
    allowedAt.delete(toolCallId);
    remark(event, (await hook(call, ctx)).text);
    const texts = [...(remarks.get(toolCallId) ?? [])];
    remarks.delete(toolCallId);
    if (!texts.length) return undefined;
    // Pi drops the structured content unless it comes back with the new text.
    return { content: [...content, ...texts.map((text) => ({ type: "text", text: `\n${text}` }))], structuredContent };
  });

  // In order: a question that is answered at once must not be left standing.
  let prompts = Promise.resolve();
  for (const name of ["ui_prompt_start", "ui_prompt_end"]) {
    pi.on(name, ({ type, title }, ctx) => {
      // A dialog of an idle session is one that the person has opened.
      if (type === "ui_prompt_start" && ctx.isIdle()) return;
      prompts = prompts.then(() => hook({ type, title }, ctx)).catch(() => {});
    });
  }

  pi.on("message_end", ({ message }) => {
    if (message.role === "assistant") lastAnswer = message;
  });

  pi.on("agent_before_settle", async ({ type, entries, outcome }, ctx) => {
    // A run that failed could not act on mail.
    if (outcome !== "completed") return undefined;
    const words = (lastAnswer.content ?? []).flatMap((part) => part.text ?? []).join("\n");
    const { text } = await hook({ type, last_assistant_message: words }, ctx);
    if (!text) return undefined;
    return { entries: [...entries, { type: "custom_message", ...message(text) }], continue: true };
  });

  pi.on("agent_settled", async ({ type, aborted }, ctx) => {
    const failed = !aborted && lastAnswer.stopReason === "error";
    const error = failed ? lastAnswer.errorMessage || "error" : undefined;
    lastAnswer = {};
    await hook({ type, aborted, error }, ctx);
    // Mail may have come after the last look, while the session did not yet count as idle.
    if (!aborted) setTimeout(() => wake(), WATCH_MS).unref();
  });

  pi.on("session_shutdown", async ({ type, reason }, ctx) => {
    stopWatching();
    await hook({ type, reason }, ctx);
  });
}
