// The view of one photo, in the library or dropped on the page.

import { address, get, latest, thumbnail, upload } from "./api.js";
import { askSection } from "./ask.js";
import { $, button, el, fill, isTyping, report, svg, toast } from "./dom.js";
import { afterSearch, grid, searchParameters } from "./explore.js";
import { correct, factSections } from "./facts.js";
import { odds, strip } from "./parts.js";
import { go, search, state, whenChanged, whenLibraryChanges } from "./state.js";
import { number } from "./words.js";

const SIMILAR = 16;
const dialog = $("#photo");
const fetchRecord = latest((key) => get(`photos/${key}`));
const fetchSimilar = latest((like) => get("find", { like, top: SIMILAR + 1 }));
const fetchParts = latest((among) => get("find", { ...searchParameters(), among, top: 1, explain: true }));
let view = {}; // what belongs to the photo on show
let position = -1; // in the grid; it stays when a correction takes the photo out of the hits

function open() {
  const key = state.photo;
  if (!/^(\d+|u[0-9a-f]+)$/.test(key)) return dialog.close();
  const id = Number(key);
  const overlay = svg("svg", { "aria-hidden": "true" });
  const preview = el("img", { src: address(`photos/${key}/preview`), alt: "The photo" });
  view = { key, id, overlay, parts: el("section", { "aria-label": "Why it was found", hidden: true }) };
  fill($("#stage"), id && el("img", { src: thumbnail(id), alt: "" }), preview, overlay);
  fill($("#similar"));
  $("#facts").inert = true;
  if (!dialog.open) dialog.showModal();
  position = -1;
  showPosition();
  load().then(() => Promise.all([showSimilar(), showParts()])).catch(report);
}

async function load() {
  const mine = view;
  let photo;
  try {
    photo = await fetchRecord(mine.key);
  } catch (error) {
    $("#facts").inert = false;
    $("#photo-name").textContent = "No photo";
    return fill($("#facts"), el("p", { class: "problem" }, error.message));
  }
  // Indexing changes the library every few seconds; that must not disturb someone who is reading.
  const text = JSON.stringify(photo);
  if (text === mine.text) return;
  const focused = $("#facts").contains(document.activeElement) ? document.activeElement : null;
  mine.text = text;
  mine.ask ??= askSection(photo, mine.overlay);
  mine.overlay.setAttribute("viewBox", `0 0 ${photo.width} ${photo.height}`);
  $("#photo-name").textContent = photo.name;
  fill($("#facts"), mine.parts, factSections(photo, mine.ask));
  $("#facts").inert = false;
  if (focused) {
    const same = [...$("#facts").querySelectorAll("button")].find((each) => each.ariaLabel && each.ariaLabel === focused.ariaLabel);
    (focused.isConnected ? focused : (same ?? $("#close-photo"))).focus({ preventScroll: true });
  }
}

async function showSimilar() {
  const { key, id, text } = view;
  if (!text) return;
  const others = (await fetchSimilar(key)).hits.map((hit) => hit.photo).filter((other) => other !== id);
  if (!others.length || key !== view.key) return;
  const all = button("Show more", () => search("", { like: key }), { class: "link" });
  fill($("#similar"), el("div", { class: "row" }, el("h2", {}, "Similar photos"), all), strip(others.slice(0, SIMILAR)));
}

async function showParts() {
  const { id, parts } = view;
  if (!id || !state.q || position < 0) return;
  const found = (await fetchParts(id)).hits[0]?.parts ?? [];
  parts.hidden = !found.length;
  fill(parts, el("h2", {}, "Why it was found"), el("ul", { class: "odds" }, found.map(({ words, p }) => odds(words, p, { kind: p === 1 ? "fact" : "" }))));
}

function neighbour(step) {
  const isListed = position >= 0 && grid.rows[position] !== undefined && grid.idAt(position) === view.id;
  const index = position + (isListed || step < 0 ? step : 0);
  return position >= 0 && index >= 0 && index < grid.rows.length ? grid.idAt(index) : 0;
}

function showPosition() {
  if (!dialog.open) return;
  const index = state.view ? -1 : grid.indexOf(view.id);
  if (index >= 0) grid.moveTo((position = index));
  $("#photo-position").textContent = index < 0 ? "" : `${number(index + 1)} of ${number(grid.rows.length)}`;
  $("#previous").hidden = $("#next").hidden = position < 0;
  $("#previous").disabled = !neighbour(-1);
  $("#next").disabled = !neighbour(1);
}

const step = (by) => neighbour(by) && go({ photo: neighbour(by) }, { replace: true });

export async function examine(file) {
  toast(`Examining ${file.name}…`);
  try {
    const { key } = await upload("POST", "uploads", file);
    toast("");
    go({ photo: key });
  } catch (error) {
    report(error);
  }
}

whenChanged(["photo"], open);
whenLibraryChanges(() => dialog.open && view.id && load());
afterSearch.push(showPosition);
dialog.addEventListener("close", () => !dialog.open && state.photo && go({ photo: "" }));
$("#close-photo").addEventListener("click", () => dialog.close());
$("#previous").addEventListener("click", () => step(-1));
$("#next").addEventListener("click", () => step(1));
document.addEventListener("keydown", (event) => {
  if (!dialog.open || $(".sheet[open]") || isTyping(event) || event.ctrlKey || event.metaKey || event.altKey) return;
  const editable = !$("#facts").inert && !document.body.matches(".read-only");
  const action = { ArrowLeft: () => step(-1), ArrowRight: () => step(1), e: editable && (() => correct("place")) }[event.key];
  if (!action) return;
  event.preventDefault();
  action();
});
