// Talking to the server. Addresses are relative, so each carries the token.

const RETRY_MS = 1000;
// Three missed heartbeats: a connection can die without closing.
const SILENCE_MS = 20000;

async function request(address, options) {
  let response;
  try {
    response = await fetch(address, options);
  } catch {
    throw new Error("Cannot reach ensemble web. Is it still running?");
  }
  if (!response.headers.get("content-type")?.includes("json")) throw new Error(await response.text());
  const content = await response.json();
  if (response.ok) return content;
  throw Object.assign(new Error(content.message), { code: content.code });
}

export const get = (name, query) => request(`api/${name}?${new URLSearchParams(query)}`);

export const post = (action, fields) =>
  request(`api/${action}`, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify(fields),
  });

/** Follow the ledger, reconnecting for as long as it takes. Call the result to stop. */
export function follow({ routine, onGlance, onTrouble }) {
  let source, timer;
  const stop = () => {
    clearTimeout(timer);
    source?.close();
  };
  const reconnectIn = (ms) => {
    clearTimeout(timer);
    timer = setTimeout(connect, ms);
  };
  function connect() {
    stop();
    source = new EventSource(routine ? "api/stream?all" : "api/stream");
    const listen = (name, handle) =>
      source.addEventListener(name, (event) => {
        reconnectIn(SILENCE_MS);
        handle(JSON.parse(event.data));
      });
    listen("glance", onGlance);
    listen("problem", (error) => onTrouble("Stalled", `${error.message} ${error.hint}`));
    listen("heartbeat", () => {});
    source.addEventListener("error", () => {
      if (source.readyState === EventSource.CLOSED) {
        onTrouble("Offline", "This address has expired. Open the one that ensemble web printed last.");
      } else {
        onTrouble("Reconnecting", "The connection to ensemble web is lost, so this may be out of date.");
      }
      stop();
      reconnectIn(RETRY_MS);
    });
    reconnectIn(SILENCE_MS);
  }
  connect();
  return stop;
}
