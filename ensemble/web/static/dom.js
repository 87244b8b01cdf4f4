// Building the page. Text only ever becomes a text node, never markup.

const SVG = "http://www.w3.org/2000/svg";

export const find = (selector, within = document) => within.querySelector(selector);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (value != null && value !== false) node.setAttribute(name, value);
  }
  node.append(...children.flat().filter(Boolean));
  return node;
}

/** Make an element from "tag.class.class". An attribute that is a function listens for an event. */
export function make(spec, attributes = {}, ...children) {
  const [tag, ...classes] = spec.split(".");
  const node = fill(document.createElement(tag), attributes, children);
  node.classList.add(...classes);
  return node;
}

export const draw = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS(SVG, tag), attributes, children);

const rendered = new WeakMap();

/** Make `list` show `items`. Unchanged ones keep their nodes, and so their focus and selection. */
export function sync(list, items, keyOf, render) {
  const before = rendered.get(list) ?? new Map();
  const after = new Map();
  const focused = list.contains(document.activeElement) ? document.activeElement : null;
  const focusedKey = focused && [...before].find(([, row]) => row.node.contains(focused))?.[0];
  for (const item of items) {
    const key = keyOf(item);
    const content = JSON.stringify(item);
    const old = before.get(key);
    const row = old?.content === content ? old : { content, node: render(item) };
    if (!old && before.size) row.node.classList.add("fresh");
    after.set(key, row);
  }
  for (const [key, row] of before) if (after.get(key) !== row) row.node.remove();
  [...after.values()].forEach(({ node }, at) => {
    if (list.children[at] !== node) list.insertBefore(node, list.children[at] ?? null);
  });
  rendered.set(list, after);
  if (focused && document.activeElement !== focused) {
    const home = after.get(focusedKey)?.node ?? list;
    (focused.isConnected ? focused : find("[data-stop]", home))?.focus({ preventScroll: true });
  }
}
