// A note of the blackboard, whole.

import { viewButton } from "./address.js";
import { get } from "./api.js";
import { make, put } from "./dom.js";
import { renderPost } from "./post.js";

export function noteView(ts) {
  const body = make("ul.posts");
  async function load() {
    // A note never changes, and finding one reads them all.
    if (body.children.length) return;
    const notes = await get("notes", { ts });
    const link = ({ about }) => about && make("li", {}, viewButton("Open the thread that it is about", "thread", about));
    put(body, notes.map((note) => [renderPost(note), link(note)]));
  }
  return { title: "Note", body, load };
}
