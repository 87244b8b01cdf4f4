// A notification from the browser for each new need, if the person asks for them.

import { go } from "./address.js";
import { find } from "./dom.js";
import { toast } from "./feedback.js";
import { shorten } from "./parts.js";
import { recall, remember } from "./storage.js";

// More than this at once become a single notification.
const BURST_MAX = 3;

const toggle = find("#alerts");
let known;

const isOn = () => Boolean(recall("alerts")) && window.Notification?.permission === "granted";

function notify(title, { id, reason, text, messageId }) {
  const alert = new Notification(title, { body: shorten(reason || text), tag: id, icon: "icon-needs.svg" });
  alert.addEventListener("click", () => {
    focus();
    if (messageId) go("thread", messageId);
  });
}

export function alertTo({ project, needs }) {
  const fresh = known ? needs.filter(({ id }) => !known.has(id)) : [];
  known ??= new Set();
  for (const { id } of needs) known.add(id);
  toggle.checked = isOn();
  if (!isOn() || document.hasFocus()) return;
  try {
    if (fresh.length > BURST_MAX) notify(`${project}: ${fresh.length} things need you`, { id: fresh[0].id });
    else for (const need of fresh) notify(`${project}: ${need.agent ?? ""} ${need.says}`, need);
  } catch {
    // Browsers on Android allow notifications from a service worker only.
    remember("alerts");
    toast("This browser cannot show notifications from the page.");
  }
}

toggle.addEventListener("change", async () => {
  const isWanted = toggle.checked;
  if (isWanted) await window.Notification?.requestPermission();
  remember("alerts", isWanted);
  toggle.checked = isOn();
  if (isWanted) toast(isOn() ? "You will be notified while this tab is open." : "The browser does not allow notifications from this page.");
});
