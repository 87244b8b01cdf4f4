// The files and commits of a piece of work. Each file leads to its history.

import { go } from "./address.js";
import { make } from "./dom.js";
import { countThings } from "./parts.js";

const COMMITS_MAX = 5;

function fileButton({ path, status, fate }) {
  const title = `${fate || status}: show the history of this file`;
  return make("button.file", { click: () => go("file", path), title, "data-status": fate === "undone" ? fate : status }, path);
}

export const renderCommits = (commits) => [
  commits.length > COMMITS_MAX && make("p.commit", {}, countThings(commits.length - COMMITS_MAX, "earlier commit")),
  commits.slice(-COMMITS_MAX).map(({ id, subject }) => make("p.commit", {}, make("code", {}, id.slice(0, 7)), " ", make("bdi", {}, subject))),
];

export function renderFootprint(messageId, { files, fileCount, branch, commits }) {
  const pointers = [
    make("button.review", { click: () => go("changes", messageId) }, `Review ${countThings(fileCount, "file")}`),
    files.map(fileButton),
    fileCount > files.length && make("span.aside.rest", {}, `and ${fileCount - files.length} more`),
    branch && make("span.aside", {}, `on ${branch}`),
  ];
  return [fileCount > 0 && make("p.pointers", {}, pointers), renderCommits(commits)];
}
