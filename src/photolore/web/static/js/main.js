// Starts the page, and wires the header, the keys and dropped files.

import { $, isTyping, report } from "./dom.js";
import { historySheet, undoLast } from "./edits.js";
import { exportWhatIsShown, grid } from "./explore.js";
import { keysSheet, librarySheet } from "./library.js";
import { examine } from "./photo.js";
import { followProgress, readProgress } from "./progress.js";
import "./review.js";
import { go, start, state } from "./state.js";

for (const [id, action] of Object.entries({
  "open-review": () => go({ view: state.view ? "" : "review" }),
  "open-examine": () => $("#examine-file").click(),
  "open-history": () => historySheet().catch(report),
  "open-library": () => librarySheet().catch(report),
  "open-export": exportWhatIsShown,
})) $(`#${id}`).addEventListener("click", action);

document.addEventListener("keydown", (event) => {
  if (isTyping(event) || event.altKey || $(".sheet[open]")) return;
  const writable = !document.body.matches(".read-only");
  const onPage = $("#photo").open ? {} : {
    "/": () => $("#query").select(),
    r: writable && (() => $("#open-review").click()),
    e: writable && grid.selected.size && !state.view && (() => $("#correct-selection").click()),
  };
  const keys = event.ctrlKey || event.metaKey
    ? { z: writable && !event.shiftKey && undoLast }
    : { ...onPage, g: () => $("#guesses").click(), "?": keysSheet };
  if (!keys[event.key]) return;
  event.preventDefault();
  keys[event.key]();
});

$("#examine-file").addEventListener("change", ({ target }) => {
  if (target.files.length) examine(target.files[0]);
  target.value = "";
});
document.addEventListener("dragover", (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  $("#drop").hidden = false;
});
document.addEventListener("dragleave", (event) => ($("#drop").hidden ||= !event.relatedTarget));
document.addEventListener("drop", (event) => {
  $("#drop").hidden = true;
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  examine(event.dataTransfer.files[0]);
});

await readProgress();
start();
followProgress();
