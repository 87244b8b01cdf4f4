// Uses client.js as a plugin does, from a command line like that of client.pl.
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";

const source = readFileSync(new URL("../../ensemble/helper/client.js", import.meta.url));
const { callHook } = await import(`data:text/javascript;base64,${source.toString("base64")}`);
const words = process.argv.slice(2);

function runPlain(flags, input) {
  const done = spawnSync(words[0], [...words.slice(1), ...flags], { input, encoding: "utf8" });
  process.exitCode = done.status;
  return done.stdout;
}

process.stdout.write(await callHook(words, process.env, JSON.parse(readFileSync(0, "utf8")), runPlain));
