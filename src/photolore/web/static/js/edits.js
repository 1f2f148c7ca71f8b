// What a person enters, and taking it back.

import { get, post } from "./api.js";
import { button, choice, el, field, fill, report, sheet, toast } from "./dom.js";
import { paintMark, WorldMap } from "./map.js";
import { followProgress } from "./progress.js";
import { count, statementWords } from "./words.js";

const entered = []; // this tab's batches: Ctrl-Z must not take back a colleague's work
let vocabulary;

/** Sends an entry to `label` or `accept`. `before` runs once it is recorded, to close its form. */
export async function enter(verb, body, before) {
  const batch = await post(verb, body);
  entered.push(batch.id);
  before?.();
  const photos = count(batch.photos, "photo");
  const several = verb === "accept" && batch.photos > 1;
  const text = several ? `Accepted the guesses for ${photos}.` : `Recorded for ${photos}: ${statementWords(batch.example)}.`;
  toast([text, ...batch.notices].join(" "), button("Undo", () => undo(batch.id).catch(report)));
  followProgress();
}

export async function undo(id) {
  const batch = await post("undo", { batch: id });
  if (entered.includes(id)) entered.splice(entered.indexOf(id), 1);
  toast(`Undone for ${count(batch.photos, "photo")}.`);
  followProgress();
}

export function undoLast() {
  if (entered.length) undo(entered.at(-1)).catch(report);
  else toast("Nothing to undo here. History lists all that was entered.");
}

export const placeField = (attributes) =>
  field("Place", { name: "place", placeholder: "Lisbon, Portugal or 38.71, -9.13", ...attributes });
export const dateField = (attributes) =>
  field("Date", { name: "date", placeholder: "1962, May 1971, 1930s, c. 1905", ...attributes });

/** The fields of a form that are filled in, as `label` takes them. */
export function statementOf(form) {
  const said = Object.fromEntries([...new FormData(form)].filter(([, value]) => value.trim()));
  for (const kind of ["attributes", "affordances"]) if (said[kind]) said[kind] = [said[kind]];
  if (said.alone) said.alone = said.alone === "true";
  return said;
}

function labelField(label, name, kind, placeholder) {
  const list = el("datalist", { id: `names-${kind}` });
  vocabulary ??= get("vocabulary");
  vocabulary.then((names) => fill(list, names[kind].map((value) => el("option", { value }))), report);
  return [field(label, { name, placeholder, list: list.id }), list];
}

function placePicker(input, around) {
  let position;
  const element = el("div");
  const pick = (x, y) => {
    position = map.positionAt(x, y);
    input.value = position.map((degrees) => degrees.toFixed(4)).join(", ");
    map.redraw();
  };
  const map = new WorldMap(element, {
    label: "Map to pick the place on. Enter picks its centre",
    pick,
    enter: () => pick(map.width / 2, map.height / 2),
    paint(context) {
      if (position) paintMark(context, map, ...map.pixelOf(...position), 6, true);
      return [];
    },
  });
  if (around) map.fitAround(around.lat, around.lon, Math.max(20, around.radius_km));
  const summary = el("summary", { class: "muted" }, "Pick the place on a map");
  return el("details", {}, summary, element);
}

export function correctSheet(photos, { focus = "place", around, done } = {}) {
  const place = placeField();
  const option = (value, text) => el("option", { value }, text);
  const album = el("select", { name: "alone" }, option("", "Leave as it is"), option("true", "Take out of the album"), option("false", "Put back in the album"));
  const dialog = sheet(
    `What do you know of ${photos.length === 1 ? "this photo" : `these ${count(photos.length, "photo")}`}?`,
    [
      el("p", { class: "muted" }, "Fill in only what you know; a country or a decade helps too. The date “unknown” sets a wrong recorded one aside."),
      el("div", { class: "fields" }, place, dateField()),
      placePicker(place.control, around),
      el(
        "div",
        { class: "fields" },
        labelField("Scene", "scene", "scene", "market/outdoor"),
        labelField("Attributes", "attributes", "attribute", "sunny; not rusty"),
        labelField("Activities", "affordances", "affordance", "shopping"),
        el("label", { class: "field" }, el("span", {}, "Album"), album),
      ),
      field("How you know", { name: "note", placeholder: "Written on the back" }),
    ],
    "Save",
    (form, close) => enter("label", { photos, ...statementOf(form) }, () => (close(), done?.())),
  );
  dialog.querySelector(`[name=${focus}]`).focus();
}

export function acceptSheet(photos, done) {
  const about = (value, label, hint) => choice(label, hint, { type: "checkbox", name: "about", value });
  sheet(
    `Accept the guesses for ${count(photos.length, "photo")}`,
    [
      el("p", { class: "muted" }, "Each photo’s own guess becomes your word, and is exported as a fact. What is recorded stays as it is."),
      about("place", "Places", "The finest place that is more likely than not."),
      about("date", "Dates", "The range of years that holds the truth 80% of the time."),
      about("scene", "Scenes", "The scene, where it is more likely than not."),
    ],
    "Accept",
    async (form, close) => {
      const ticked = new FormData(form).getAll("about");
      if (!ticked.length) throw new Error("Tick what to accept.");
      await enter("accept", { photos, about: ticked }, () => (close(), done()));
    },
  );
}

export async function historySheet() {
  const list = el("ul", { class: "entries" });
  const item = (batch) => {
    const when = new Date(batch.entered_at).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
    const details = [when, count(batch.photos, "photo"), batch.undone_at && "undone"].filter(Boolean).join(" · ");
    return el(
      "li",
      { class: batch.undone_at && "undone" },
      el("div", {}, el("span", {}, statementWords(batch.example)), el("small", {}, details)),
      !batch.undone_at && button("Undo", () => undo(batch.id).then(load).catch(report), { class: "writes" }),
    );
  };
  const load = async () => {
    const batches = await get("history");
    fill(list, batches.map(item), !batches.length && el("li", { class: "muted" }, "Nothing has been entered yet."));
  };
  await load();
  sheet("History", list);
}
