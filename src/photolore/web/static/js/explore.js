// The main view: a search, and its hits in the grid, on the map and on the timeline.

import { get, latest, server } from "./api.js";
import { Timeline } from "./charts.js";
import { CLOSEST, showChips } from "./chips.js";
import { $, button, el, fill } from "./dom.js";
import { acceptSheet, correctSheet } from "./edits.js";
import { exportSheet } from "./exporting.js";
import { Grid } from "./grid.js";
import { HitMap } from "./hitmap.js";
import { Hits } from "./hits.js";
import { box, go, search, showsGuesses, state, whenChanged, whenLibraryChanges, years } from "./state.js";
import { count, number } from "./words.js";

let hits = new Hits();
let understood = {};
let isNewSearch = true;

export const grid = new Grid($("#grid"), {
  open: (photo) => go({ photo }),
  selectionChanged() {
    $("#selection").hidden = !grid.selected.size;
    $("#selection strong").textContent = `${number(grid.selected.size)} selected`;
  },
});
const hitMap = new HitMap($("#map"), (area) => go({ box: area.map((degrees) => degrees.toFixed(3)).join() }));
const timeline = new Timeline($("#timeline"), (span) => go({ years: span.join() }));

export const searchParameters = () => ({ query: state.q, like: state.like, guesses: showsGuesses() });
const fetchOverview = latest(() => get("overview", { ...searchParameters(), top: state.top }));
export const afterSearch = [];

async function load() {
  $("#results").ariaBusy = isNewSearch;
  let reply;
  try {
    reply = await fetchOverview();
  } catch (error) {
    reply = { problem: error.message };
  }
  const { chips, text, notices = [], problem } = reply;
  const changed = isNewSearch || text !== understood.text;
  hits = new Hits(reply, showsGuesses());
  understood = { chips, text, problem, count: hits.count };
  // With no hits, the empty grid says what the last notice would.
  const shown = hits.count ? notices : notices.filter((notice) => !notice.startsWith("Nothing is likely"));
  if (changed || problem) {
    fill($("#notices"), problem && el("p", { class: "problem" }, problem), shown.map((notice) => el("p", {}, notice)));
    showChips(understood);
  }
  $("#results").ariaBusy = false;
  present(isNewSearch, isNewSearch);
  isNewSearch = false;
  for (const listener of afterSearch) listener();
}

/** The map and the timeline each show what the other's filter leaves. */
function present(fresh, refit) {
  const rows = hits.sort(hits.filter(box(), years()), state.sort);
  grid.show(hits, rows, fresh);
  const unplaced = hitMap.show(hits, hits.filter(null, years()), box(), refit);
  const undated = timeline.show(hits, hits.filter(box(), null), years());
  const total = count(hits.count, hits.values.length ? "answer" : "photo");
  const said = rows.length < hits.count ? `${number(rows.length)} of ${total}` : total;
  if ($("#count").textContent !== said) $("#count").textContent = said;
  $("#unplaced").textContent = unplaced ? `${number(unplaced)} not placed` : "";
  $("#undated").textContent = undated ? `${number(undated)} not dated` : "";
  $("#empty").hidden = rows.length > 0 || Boolean(understood.problem);
  fill($("#empty"), emptyWords());
}

function emptyWords() {
  if (hits.count) return [el("p", {}, "No photo passes these filters."), button("Clear the filters", () => go({ box: "", years: "" }))];
  if (!state.q) return el("p", {}, server.job?.running ? "Photos appear here as they are read." : "The library has no photos.");
  return [el("p", {}, "Nothing is likely."), !state.top && button("Show the closest matches", () => go({ top: CLOSEST }))];
}

function showControls() {
  const { first, last } = $("#years").elements;
  [first.value, last.value] = years() ?? ["", ""];
  $("#sort").value = state.sort;
  showChips(understood);
}

whenChanged(["guesses"], () => {
  $("#guesses").checked = showsGuesses();
  document.body.classList.toggle("no-guesses", !showsGuesses());
});
whenChanged(["q", "top", "like", "guesses"], () => {
  $("#query").value = state.q.replaceAll("\n", " ");
  document.title = state.q ? `${state.q} – photolore` : "photolore";
  isNewSearch = true;
  grid.select([]);
  load();
});
let fitted = "";
whenChanged(["sort", "box", "years"], () => {
  showControls();
  if (!isNewSearch) present(true, fitted !== state.box);
  fitted = state.box;
});
whenChanged(["box", "years"], () => grid.select([])); // nobody should correct photos that are out of sight
whenLibraryChanges(load);

export function exportWhatIsShown() {
  const all = !(state.q || state.like || state.top || box() || years());
  exportSheet(all ? null : grid.ids(), all ? "all photos" : `the ${count(grid.ids().length, "photo")} found`);
}

$("#search").addEventListener("submit", (event) => {
  event.preventDefault();
  const q = $("#query").value.trim();
  search(q, { sort: state.sort, like: q.includes("like(") ? state.like : "" });
});
$("#query").addEventListener("keydown", (event) => event.key === "ArrowDown" && $("#grid").focus());
$("#guesses").addEventListener("change", (event) => go({ guesses: event.target.checked ? "" : "off" }));
$("#sort").addEventListener("change", (event) => go({ sort: event.target.value }));
$("#years").addEventListener("change", ({ currentTarget: form }) => {
  const { first, last } = form.elements;
  const span = [first.value || first.min, last.value || last.max].sort((a, b) => a - b);
  if (form.reportValidity()) go({ years: first.value || last.value ? span.join() : "" });
});
for (const [id, action] of Object.entries({
  "filter-area": hitMap.filterToView,
  "toggle-side": (event) => (event.target.ariaPressed = $("#explore").classList.toggle("side-open")),
  "select-all": () => grid.select(grid.ids()),
  "clear-selection": () => grid.select([]),
  "correct-selection": () => correctSheet([...grid.selected], { done: () => grid.select([]) }),
  "accept-selection": () => acceptSheet([...grid.selected], () => grid.select([])),
  "export-selection": () => exportSheet([...grid.selected], `the ${count(grid.selected.size, "photo")} selected`),
})) $(`#${id}`).addEventListener("click", action);
