// Passes a hook's event to the session's helper. `wire.py` describes the exchange.
// `ensemble install` copies this into each plugin, in place of the plugin's import of it.
import { lstatSync, rmSync } from "node:fs";
import { connect } from "node:net";

const GREETING = "ensemble 1";
const GREETING_MS = 100;
const CALL_MS = 4_000;
const EVENT_CHARS_MAX = 1 << 21;

function packFrames(...texts) {
  const parts = texts.flatMap((text) => [Buffer.alloc(4), Buffer.from(text)]);
  for (let at = 0; at < parts.length; at += 2) parts[at].writeUInt32BE(parts[at + 1].length);
  return Buffer.concat(parts);
}

// Gives the first frame and what follows it, or nothing while that frame is incomplete.
function splitFrame(data) {
  const end = data.length < 4 ? Infinity : 4 + data.readUInt32BE(0);
  return end <= data.length ? [data.subarray(4, end), data.subarray(end)] : undefined;
}

function askHelper(folder, path, request) {
  return new Promise((resolve) => {
    const { mode, uid } = lstatSync(folder);
    if (mode !== 0o40700 || uid !== process.geteuid()) return resolve({});
    const helper = connect(path);
    const result = {};
    let data = Buffer.alloc(0);
    let isGreeted = false;
    const finish = () => {
      clearTimeout(timer);
      helper.destroy();
      resolve(result);
    };
    // It is suspended or busy, so spare the next calls this wait. It puts its socket back itself.
    const giveUp = () => {
      try {
        rmSync(path);
      } catch {}
      finish();
    };
    let timer = setTimeout(giveUp, GREETING_MS);
    helper.on("error", finish).on("close", finish);
    helper.on("data", (chunk) => {
      data = Buffer.concat([data, chunk]);
      for (let split; (split = splitFrame(data)); data = split[1]) {
        const [frame] = split;
        if (!isGreeted) {
          if (String(frame) !== GREETING) return finish();
          isGreeted = true;
          clearTimeout(timer);
          timer = setTimeout(giveUp, CALL_MS);
          helper.write(request);
        } else if (frame.length) {
          const [shown, rest] = splitFrame(frame.subarray(1));
          Object.assign(result, { out: String(splitFrame(rest)[0]), shown: String(shown) });
          helper.write(packFrames(""));
        } else {
          Object.assign(result, { out: result.out ?? "", shown: "" });
          return finish();
        }
      }
    });
  }).catch(() => ({}));
}

// Gives the hook's output. `runPlain` runs `words` with more flags, and gives theirs.
export async function callHook(words, env, payload, runPlain) {
  const input = JSON.stringify(payload);
  if (process.platform === "win32" || !/^[\w-]{1,64}$/.test(payload.session_id)) return runPlain([], input);
  const folder = `/tmp/ensemble-${process.geteuid()}`;
  const path = `${folder}/${payload.session_id}`;
  const environ = Object.entries(env).map(([name, value]) => `${name}=${value}`);
  const request = input.length <= EVENT_CHARS_MAX && packFrames(words.join("\0"), environ.join("\0"), input);
  const { out, shown } = request ? await askHelper(folder, path, request) : {};
  if (out === undefined) return runPlain([`--socket=${path}`], input);
  // The helper was cut off after its answer, perhaps before it marked the mail in it as read.
  if (shown) await runPlain([`--shown=${shown}`], input);
  return out;
}
