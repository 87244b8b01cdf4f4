// What the ledger remarked on the person's last actions. It stays until they put it away.

import { post } from "./api.js";
import { button, make } from "./dom.js";
import { actionButton, findTop, toast } from "./feedback.js";
import { prose } from "./prose.js";

const list = make("ul.remarks", { id: "remarks", role: "status" });

function show({ remarks, advice }) {
  const secrets = remarks.filter(({ redact }) => redact);
  const redact = async () => {
    for (const one of secrets) await post("redact", { messageId: one.redact });
    row.remove();
    toast("The secret is removed. An agent that has read it still knows it.");
  };
  const row = make(
    "li",
    {},
    remarks.map(({ text }) => make("p", {}, text)),
    advice && prose(advice),
    make("div.actions", {}, secrets.length > 0 && actionButton("Remove the secret", redact), button("Got it", () => row.remove())),
  );
  for (const old of list.children) if (old.textContent === row.textContent && !secrets.length) old.remove();
  list.append(row);
  place();
}

/** It lies in the flow of the board or the drawer, so that it covers no control. */
function place() {
  const top = findTop("#thread[open]");
  if (list.parentNode !== top) top.querySelector(":scope > .problem").after(list);
}

export function watchRemarks() {
  document.addEventListener("remarks", ({ detail }) => show(detail));
  new MutationObserver(place).observe(document.querySelector("#thread"), { attributeFilter: ["open"] });
}
