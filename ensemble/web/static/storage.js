// What the browser remembers for this ledger. Where it will not, it lasts as long as the tab.

const values = new Map();
let prefix;

function load(name, text) {
  const key = name.slice(prefix.length);
  if (text === null) values.delete(key);
  else values.set(key, JSON.parse(text));
  return key;
}

/** `scope` tells apart the ledgers that share a port. `onChange` hears what other tabs write. */
export function openStorage(scope, onChange) {
  prefix = `ensemble:${scope}:`;
  try {
    for (const [name, text] of Object.entries(localStorage)) if (name.startsWith(prefix)) load(name, text);
  } catch {
    // The browser's settings forbid storage.
  }
  addEventListener("storage", ({ key, newValue }) => key?.startsWith(prefix) && onChange(load(key, newValue)));
}

export const recall = (key) => values.get(key);
export const listKeys = (start) => [...values.keys()].filter((key) => key.startsWith(start)).sort();

/** A value of `undefined` forgets. */
export function remember(key, value) {
  if (value === undefined) values.delete(key);
  else values.set(key, value);
  try {
    if (value === undefined) localStorage.removeItem(prefix + key);
    else localStorage.setItem(prefix + key, JSON.stringify(value));
  } catch {
    // Storage is forbidden, or full.
  }
}
