// Building the page. Text only ever becomes a text node, never markup.

const SVG = "http://www.w3.org/2000/svg";

export const find = (selector, within = document) => within.querySelector(selector);
export const isField = (node) => node.matches("textarea, select, input:not([type=checkbox])");

/** Replace what `node` holds. Lists are flattened, and what is false is left out. */
export const put = (node, ...children) => node.replaceChildren(...children.flat(Infinity).filter(Boolean));

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (value != null && value !== false) node.setAttribute(name, value);
  }
  put(node, children);
  return node;
}

/** Make an element from "tag.class.class". An attribute that is a function listens for an event. */
export function make(spec, attributes = {}, ...children) {
  const [tag, ...classes] = spec.split(".");
  const node = fill(document.createElement(tag), attributes, children);
  node.classList.add(...classes);
  return node;
}

export const button = (label, click) => make("button", { click }, label);

export const draw = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS(SVG, tag), attributes, children);

const rendered = new WeakMap();

/**
 * Make `list` show `items`. Unchanged ones keep their nodes, and so their focus and selection.
 * So does a changed one whose node has an `update` method.
 */
export function sync(list, items, keyOf, render) {
  const before = rendered.get(list) ?? new Map();
  const after = new Map();
  const focused = list.contains(document.activeElement) ? document.activeElement : null;
  const focusedKey = focused && [...before].find(([, row]) => row.node.contains(focused))?.[0];
  for (const [at, item] of items.entries()) {
    const key = keyOf(item);
    const content = JSON.stringify(item);
    const old = before.get(key);
    if (old && old.content !== content) old.node.update?.(item);
    const node = old && (old.content === content || old.node.update) ? old.node : render(item, at);
    if (!old && before.size) node.classList.add("fresh");
    after.set(key, { content, node });
  }
  for (const [key, { node }] of before) if (after.get(key)?.node !== node) node.remove();
  let next = list.firstChild;
  for (const { node } of after.values()) {
    // Moving a node would take its focus, so the others go around it.
    if (node === next || node.contains(focused)) next = node.nextSibling;
    else list.insertBefore(node, next);
  }
  rendered.set(list, after);
  if (focused && !focused.isConnected) {
    after.get(focusedKey)?.node.querySelector("button[data-stop]")?.focus({ preventScroll: true });
  }
}

/** Show `[value, label]` pairs in a select without disturbing it, and pick one. */
export function offer(select, options, value) {
  sync(select, options, ([key]) => key, ([key, label]) => make("option", { value: key }, label));
  select.value = value;
}

/** Run `change`, and keep the field that is being typed in where it is on the screen. */
export function holdStill(change) {
  const field = document.activeElement;
  const { top } = field.getBoundingClientRect();
  change();
  if (field.matches("#board .column :is(textarea, input)") && top > 0 && top < innerHeight) {
    scrollBy(0, field.getBoundingClientRect().top - top);
  }
}
