// Asking the server. Addresses are relative, so each carries the token.

const PATIENCE_MS = 60000;
const REST_MS = 300;

const refusal = (message, hint, code) => Object.assign(new Error(message), { hint, code });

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
  throw refusal(content.message, content.hint, content.code);
}

export function get(name, query) {
  const given = Object.entries(query).filter(([, value]) => value != null && value !== false);
  return request(`api/${name}?${new URLSearchParams(given)}`);
}

export const post = (action, fields) =>
  request(`api/${action}`, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify(fields),
  });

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
