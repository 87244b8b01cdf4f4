// Asking the server. Addresses are relative, so each carries the token.

import { listKeys, recall, remember } from "./storage.js";

const PATIENCE_MS = 60000;
// After this long, the same words are meant as a new message.
const UNCONFIRMED_MS = 3600000;
const REST_MS = 300;

const refusal = (message, hint, details) => Object.assign(new Error(message), { ...details, hint });

async function request(address, options) {
  let response, text;
  try {
    response = await fetch(address, { ...options, signal: AbortSignal.timeout(PATIENCE_MS) });
    text = await response.text();
  } catch {
    const hint = options ? "It may or may not have arrived. Trying again will not send it twice." : "";
    throw refusal("ensemble web does not answer. Is it still running?", hint);
  }
  if (!response.headers.get("content-type")?.includes("json")) throw refusal(text);
  const content = JSON.parse(text);
  if (response.ok) return content;
  throw refusal(content.message, content.hint, { code: content.code, now: content.now });
}

export function get(name, query) {
  const given = Object.entries(query).filter(([, value]) => value != null && value !== false);
  return request(`api/${name}?${new URLSearchParams(given)}`);
}

/** What the ledger remarks on an action goes out as the event `remarks`. */
export async function post(action, fields) {
  const headers = { "content-type": "application/json" };
  const { result, ...detail } = await request(`api/${action}`, { method: "POST", headers, body: JSON.stringify(fields) });
  if (detail.remarks.length || detail.advice) document.dispatchEvent(new CustomEvent("remarks", { detail }));
  return result;
}

/** Say how a message stood on the screen. The server refuses to act on one that has moved since. */
export const asSeen = ({ to, state }) => ({ seenTo: to ?? "", seenState: state });

/** Until a message is confirmed, the same words go under the same key, and so arrive once. */
export async function postMail(action, fields) {
  const body = fields.body.trimEnd();
  const content = JSON.stringify([action, fields.to.toLowerCase(), fields.type, fields.replyTo, body]);
  const digest = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(content));
  const name = `unconfirmed:${new Uint32Array(digest).join("-")}`;
  for (const old of listKeys("unconfirmed:")) if (recall(old).at < Date.now() - UNCONFIRMED_MS) remember(old);
  const key = recall(name)?.key ?? crypto.randomUUID();
  remember(name, { key, at: Date.now() });
  const result = await post(action, { ...fields, body, key });
  remember(name);
  return result;
}

/** Wrap `load` so that a burst of calls becomes one now, and one after that has finished. */
export function inTurn(load) {
  let isRunning = false;
  let isWanted = false;
  return async () => {
    isWanted = true;
    if (isRunning) return;
    isRunning = true;
    while (isWanted) {
      isWanted = false;
      await load().catch(reportError);
      await new Promise((resolve) => setTimeout(resolve, REST_MS));
    }
    isRunning = false;
  };
}
