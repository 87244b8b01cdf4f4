// New mail: a handoff, a question or a note, to an agent, to anyone or to everyone.

import { postMail } from "./api.js";
import { ask, field, nameField, textField } from "./ask.js";
import { make } from "./dom.js";
import { spell } from "./parts.js";

const TYPES = { handoff: "Handoff", question: "Question", note: "Note" };
const GROUPS = {
  anyone: { type: "handoff", effect: "Idle agents are invited, and the first to ack it gets it." },
  everyone: { type: "note", effect: "Each live agent gets this note." },
};

function confirmMail({ to, type, offered, everyone }) {
  if (everyone) return `Told ${everyone.join(", ")}.`;
  if (offered) return "Offered to anyone.";
  return `${type === "handoff" ? "Handed off" : "Sent"} to ${spell(to)}.`;
}

/** Each agent's button has a draft of its own, so that none is sent to another by mistake. */
export function openCompose(to = "", type = "handoff") {
  const options = Object.entries(TYPES).map(([value, label]) => make("option", { value, selected: value === type }, label));
  const kinds = make("select", { name: "type" }, options);
  const effect = make("p.consequence");
  const findGroup = () => Object.entries(GROUPS).find(([name]) => name === form.elements.to.value.trim().toLowerCase())?.[1];
  const form = ask({
    title: "New message",
    content: [
      nameField("To", to),
      textField("What should it do?", { rows: 6, required: true, placeholder: "The goal, the paths, and where the result should go" }),
      field("Send as", kinds),
      effect,
    ],
    confirm: "Send",
    draft: { key: `new:${to}`, opensFor: to },
    act: (fields) => postMail("send", { ...fields, type: findGroup()?.type ?? fields.type }).then(confirmMail),
  });
  const explain = () => {
    const group = findGroup();
    kinds.parentNode.hidden = Boolean(group);
    effect.textContent = group?.effect ?? "“anyone” offers it to the idle agents, and “everyone” tells them all.";
  };
  form.addEventListener("input", explain);
  explain();
}
