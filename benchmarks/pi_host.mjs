// Stands for Pi: it loads an extension, and answers each event on stdin with its handler's time.
import { copyFileSync } from "node:fs";
import { createInterface } from "node:readline";

const [extension, id] = process.argv.slice(2);
const handlers = {};
const ignore = () => {};
const pi = { registerCommand: ignore, registerTool: ignore, sendMessage: ignore, getAllTools: () => [] };
const ctx = { cwd: process.cwd(), mode: "tui", isIdle: () => false, sessionManager: { getSessionId: () => id } };

// Node takes a file for a module by its name.
const module = `${process.env.HOME}/${id}.mjs`;
copyFileSync(extension, module);
(await import(module)).default({ ...pi, on: (name, handler) => (handlers[name] = handler) });

for await (const line of createInterface({ input: process.stdin })) {
  const event = JSON.parse(line);
  const start = performance.now();
  const answer = await handlers[event.type](event, ctx);
  console.log(JSON.stringify([(performance.now() - start) / 1000, JSON.stringify(answer) ?? ""]));
}
