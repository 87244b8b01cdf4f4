// A note of the blackboard, whole.

import { viewButton } from "./address.js";
import { get } from "./api.js";
import { make, sync } from "./dom.js";
import { renderPost } from "./post.js";

export function noteView(ts) {
  const body = make("ul.posts");
  async function load() {
    const notes = await get("notes", { ts });
    const link = ({ about }) => about && make("li", {}, viewButton("Open the thread that it is about", "thread", about));
    sync(body, notes, (note) => `${note.from} ${note.body}`, (note) => make("li", {}, make("ul.posts", {}, renderPost(note), link(note))));
  }
  return { title: "Note", body, load };
}
