// How an action shows that it is under way, has worked, or was refused.

import { find, make, put } from "./dom.js";

const TOAST_MS = 4000;

const toastNode = find("#toast");

const renderError = ({ message, hint }) => [message, hint && make("span.remedy", {}, hint)];

/** A modal dialog covers whatever lies outside it. */
export const findTop = (selector = "dialog[open]") => [...document.querySelectorAll(selector)].at(-1) ?? document.body;

export const errorLine = () => make("p.error", { role: "alert" });
export const showError = (line, error) => put(line, error && renderError(error));

/** A confirmation fades. An error stays until the next click elsewhere, so that it can be copied. */
export function toast(content, { isError = false } = {}) {
  findTop().append(toastNode);
  put(toastNode, content);
  toastNode.classList.toggle("stays", isError);
  toastNode.animate({ opacity: [1, 1] }, TOAST_MS);
}

document.addEventListener("click", ({ target }) => toastNode.contains(target) || put(toastNode), { capture: true });

/** Run `act` once at a time, while `button` says so. A failure goes to `line`, if that is in view. */
async function run(button, act, line) {
  if (button.ariaDisabled) return;
  const label = button.textContent;
  button.ariaDisabled = "true";
  button.textContent = "Sending…";
  if (line) showError(line);
  try {
    await act();
  } catch (error) {
    if (line?.parentNode.checkVisibility()) showError(line, error);
    else toast(renderError(error), { isError: true });
  }
  button.ariaDisabled = null;
  button.textContent = label;
}

export function onSubmit(form, act) {
  form.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    run(find("[type=submit]", form), act, find(".error", form));
  });
}

export function actionButton(label, act) {
  const button = make("button", { click: () => run(button, act) }, label);
  return button;
}
