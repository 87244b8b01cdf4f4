// A list of the board that shows its first rows, and the rest on request.

import { find, sync } from "./dom.js";
import { refold } from "./focus.js";
import { formatCount } from "./parts.js";

/**
 * Give the function that shows a panel's items. `isKept` saves a row from being folded away, and
 * `rest` says where to find what the server left out.
 */
export function makePanel(id, { rows, rest, keyOf, render, isKept = () => false }) {
  const section = find(`#${id}`);
  const [list, more] = [find("ul", section), find(".more", section)];
  let isOpen = false;
  let latest;

  function show(items, total, listed = items.length) {
    latest = [items, total, listed];
    const folded = items.filter((item, at) => at < rows || isKept(item, items[at - 1]));
    sync(list, isOpen ? items : folded, keyOf, render);
    list.hidden = !items.length;
    find(".empty", section).hidden = items.length > 0;
    find(".count", section).textContent = total ? formatCount(total) : "";
    const cut = listed < total ? `Showing ${listed} of ${formatCount(total)}. ${rest} ` : "";
    const foldable = items.length - folded.length;
    more.hidden = !(foldable || cut);
    more.disabled = !foldable;
    more.textContent = !foldable ? cut : isOpen ? `${cut}Show fewer` : `Show ${foldable} more`;
    more.ariaExpanded = String(isOpen);
  }

  more.addEventListener("click", () => {
    isOpen = !isOpen;
    refold(list, more, () => show(...latest));
  });
  return show;
}
