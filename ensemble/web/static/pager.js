// A list that reaches back through the journal page by page, and takes in what is new.

import { get, inTurn } from "./api.js";
import { find, holdStill, make, sync } from "./dom.js";
import { showError } from "./feedback.js";
import { refold } from "./focus.js";
import { isNew } from "./visit.js";

// A filter can leave many pages empty. One load looks through this many, and then asks.
const PAGES_PER_LOAD_MAX = 20;
const ITEMS_PER_LOAD_MIN = 10;
// A tab that stays open all night must not grow for good.
const GROWTH_MAX = 300;

/**
 * `fetchPage(before)` gives `items`, newest first and each with its `seq`, and `next`. Until the
 * person asks for more, only `firstRows` show. Nothing but a redaction changes what `isHistory`.
 */
export function makePager(section, { fetchPage, keyOf, render, firstRows = Infinity, isHistory = false }) {
  const [list, more, line] = ["ul", ".more", ".error"].map((selector) => find(selector, section));
  const fewer = make("button.fewer.quiet", { hidden: true }, "Show fewer");
  more.after(fewer);
  // `covered` is the journal's length when `items` were last brought up to date.
  let state, head;

  async function fetchUntil(before, isEnough) {
    const items = [];
    let next = before;
    for (let count = 0; count < PAGES_PER_LOAD_MAX; count++) {
      const page = await fetchPage(next);
      items.push(...page.items);
      next = page.next;
      if (next === null || isEnough(items, next)) break;
    }
    return { items, next };
  }

  function show() {
    const keys = new Set();
    state.items = state.items.filter((item) => !keys.has(keyOf(item)) && keys.add(keyOf(item)));
    const rows = state.items.slice(0, state.rows).map((item) => ({ ...item, isNew: isNew(item.seq) }));
    sync(list, rows, keyOf, render);
    list.hidden = !rows.length;
    find(".empty", section).hidden = rows.length > 0 || state.next !== null;
    more.hidden = state.next === null && rows.length === state.items.length;
    fewer.hidden = !state.asked;
  }

  async function change(work) {
    const mine = state;
    try {
      await work(mine);
      showError(line);
      if (mine === state) holdStill(show);
    } catch (error) {
      showError(line, error);
    }
  }

  async function loadNewer(mine) {
    const [reached, isFirst] = [head, mine.covered === undefined];
    // A redaction, a reassignment or an undo changes what is loaded, so all of that is read again.
    const isRevised = mine.items.length > 0 && (await get("revised", { after: mine.covered, redactions: isHistory }));
    const oldest = mine.items.at(-1);
    const sound = isRevised ? (oldest.start ?? oldest.seq) : mine.covered + 1;
    const joins = (next) => !isFirst && next !== null && next <= sound;
    const fresh = await fetchUntil(null, (items, next) => (isFirst ? items.length >= ITEMS_PER_LOAD_MIN : joins(next)));
    const older = joins(fresh.next) ? mine.items.filter(({ seq }) => seq < fresh.next) : [];
    mine.next = joins(fresh.next) ? mine.next && Math.min(mine.next, fresh.next) : fresh.next;
    mine.items = [...fresh.items, ...older];
    mine.covered = reached;
    if (mine.items.splice(mine.asked + GROWTH_MAX).length) mine.next = mine.items.at(-1).start ?? mine.items.at(-1).seq;
  }

  async function loadOlder(mine) {
    if (!mine.asked) mine.firstCount = Math.max(mine.items.length, 1);
    if (mine.items.length <= mine.rows && mine.next !== null) {
      const older = await fetchUntil(mine.next, (items) => items.length >= ITEMS_PER_LOAD_MIN);
      mine.items.push(...older.items);
      mine.next = older.next;
    }
    mine.rows = Infinity;
    mine.asked = mine.items.length;
  }

  function fold(mine) {
    mine.rows = firstRows;
    mine.asked = 0;
    if (mine.items.splice(mine.firstCount).length) mine.next = mine.items.at(-1).start ?? mine.items.at(-1).seq;
  }

  const refresh = inTurn(() => change(loadNewer));
  more.addEventListener("click", inTurn(() => refold(list, more, () => change(loadOlder))));
  fewer.addEventListener("click", () => refold(list, more, () => change(fold)));
  const clear = () => (state = { items: [], next: null, asked: 0, rows: firstRows });
  clear();
  return {
    /** Take in the journal up to this position. */
    advance(position) {
      if (position < head) clear();
      head = position;
      refresh();
    },
    restart() {
      clear();
      refresh();
    },
  };
}
