// The library's state and upkeep, and the list of keys.

import { address, get, post, request, upload } from "./api.js";
import { button, el, fill, report, sheet, toast } from "./dom.js";
import { odds } from "./parts.js";
import { followProgress } from "./progress.js";
import { count, isGuess, SOURCES } from "./words.js";

const MAX_SKIPPED = 200;
const KEYS = [
  ["/", "Search; ↓ goes on to the photos"],
  ["← ↑ → ↓", "Move among the photos; with Shift, select"],
  ["Enter", "Open a photo; Esc goes back"],
  ["Space", "Select a photo; Ctrl+A selects all"],
  ["E", "Correct the open photo, or the selection"],
  ["G", "Show or hide guesses"],
  ["R", "Review"],
  ["Ctrl+Z", "Undo"],
  ["?", "This list"],
];

const section = (title, ...body) => el("section", {}, el("h2", {}, title), body);
const entries = (items) => el("ul", { class: "entries" }, items);
const entry = (text, details, action) => el("li", {}, el("div", {}, text, el("small", {}, details)), action);

function sources(title, counts, photos) {
  const known = Object.keys(SOURCES).filter((source) => counts[source]);
  const line = (source) => odds(SOURCES[source], counts[source] / photos, { kind: isGuess(source) ? "" : "fact" });
  return known.length > 0 && section(title, el("ul", { class: "odds" }, known.map(line)));
}

function tablesSection() {
  const list = entries();
  const path = (name) => `tables/${encodeURIComponent(name)}`;
  const item = ({ name, columns, rows }) => {
    const remove = () => confirm(`Remove the table ${name}?`) && request(address(path(name)), { method: "DELETE" }).then(load).catch(report);
    return entry(`${name}(${columns.join(", ")})`, count(rows, "row"), button("Remove", remove, { class: "writes" }));
  };
  const load = async () => fill(list, (await get("tables")).map(item));
  const add = ({ target: { files: [file] } }) => {
    const name = file.name.replace(/\.[^.]*$/, "").toLowerCase().replace(/\W+/g, "_");
    upload("PUT", path(name), file).then(({ notices }) => (toast(notices.join(" ")), load())).catch(report);
  };
  const input = el("input", { type: "file", accept: ".csv,.tsv,.txt", hidden: true, onchange: add });
  load().catch(report);
  const hint = el("small", {}, "A CSV file that queries can join, under its file name. Photos go by their full paths.");
  return section("Tables", list, el("div", { class: "row writes" }, button("Add a table", () => input.click()), hint, input));
}

export async function librarySheet() {
  const status = await get("status");
  const job = (text, verb, title) =>
    button(text, () => post(verb).then(() => (dialog.close(), followProgress()), report), { title });
  const folder = ({ path, files, offline, scans }) =>
    entry(path, [count(files, "file"), scans && "scans", offline && "offline"].filter(Boolean).join(" · "));
  const dialog = sheet(`Library of ${count(status.photos, "photo")}`, [
    el(
      "div",
      { class: "row writes" },
      job("Look for new photos", "index"),
      job("Learn from corrections", "learn", "Fit the models to the photos whose place, date or labels are known"),
      status.missing > 0 && job(`Drop ${count(status.missing, "missing file")}`, "prune", "Offline folders and your entries are kept"),
    ),
    section("Folders", entries(status.folders.map(folder))),
    sources("Places", status.place_sources, status.photos),
    sources("Dates", status.date_sources, status.photos),
    status.skipped.length > 0 &&
      section(`Skipped: ${count(status.skipped.length, "file")}`, entries(status.skipped.slice(0, MAX_SKIPPED).map(({ path, reason }) => entry(path, reason)))),
    tablesSection(),
    el("p", {}, button("Keyboard shortcuts", keysSheet, { class: "link" })),
  ]);
}

export function keysSheet() {
  sheet("Keys", el("dl", { class: "shortcuts" }, KEYS.map(([key, does]) => [el("dt", {}, el("kbd", {}, key)), el("dd", {}, does)])));
}
