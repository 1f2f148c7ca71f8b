// The review queue: one question at a time, the most useful first.

import { get, latest, post } from "./api.js";
import { $, button, el, fill, problemLine, report, submitting } from "./dom.js";
import { dateField, enter, placeField, statementOf } from "./edits.js";
import { strip, thumb } from "./parts.js";
import { state, whenChanged, whenLibraryChanges } from "./state.js";
import { count, glanceWords } from "./words.js";

const SHOWN = 8;
const QUESTIONS = { place: "Where was this taken?", date: "When was this taken?", "place,date": "Where and when was this taken?" };
const list = $("#review ol");
const skipped = new Set(); // also those just answered, as a person has said what they know
let moveFocus = false;

const fetchQueue = latest(async () => {
  const queue = await post("review", { top: SHOWN, skip: [...skipped] });
  const glances = queue.length ? await get("photos", { id: queue.map(({ photo }) => photo) }) : [];
  return queue.map((doubt) => ({ ...doubt, glance: glances.find(({ id }) => id === doubt.photo) }));
});

function card({ photo, about, others, glance }) {
  const pass = () => {
    skipped.add(photo);
    moveFocus = true;
    item.remove();
  };
  const onsubmit = submitting((form) => enter("label", { photos: [photo], ...statementOf(form) }, pass));
  const helps = others.length ? `Your answer would help ${count(others.length, "other photo")}:` : "No other photo leans on this one.";
  const form = el(
    "form",
    { onsubmit },
    el("h3", {}, QUESTIONS[about]),
    el("p", { class: "says" }, el("span", { class: "muted" }, glance.name), glanceWords(glance)),
    el("div", { class: "fields" }, about.includes("place") && placeField(), about.includes("date") && dateField()),
    problemLine(),
    el("div", { class: "row" }, el("button", { class: "primary" }, "Save"), button("I don’t know", () => (pass(), load().catch(report)))),
    el("small", {}, helps),
    strip(others.slice(0, 12)),
  );
  const item = el("li", { "data-photo": photo }, thumb(photo, `Open ${glance.name}`), form);
  return item;
}

async function load() {
  if (state.view !== "review") return;
  const queue = (await fetchQueue()).filter(({ glance }) => glance);
  // A card that someone is filling in stays as it is.
  const typedIn = (item) => [...item.querySelectorAll("input")].some((input) => input.value);
  const kept = [...list.children].filter((item) => typedIn(item) || item.contains(document.activeElement));
  for (const item of [...list.children]) if (!kept.includes(item)) item.remove();
  list.append(...queue.filter(({ photo }) => !kept.some((item) => item.dataset.photo === String(photo))).map(card));
  if (!list.children.length) fill(list, el("p", { class: "verdict" }, "Nothing is left to review."));
  if (moveFocus && !kept.length) list.querySelector("input")?.focus();
  moveFocus = false;
}

whenChanged(["view"], () => {
  const reviewing = state.view === "review";
  [$("#review").hidden, $("#explore").hidden, $("#open-review").ariaPressed] = [!reviewing, reviewing, reviewing];
  moveFocus = matchMedia("(hover: hover)").matches;
  skipped.clear();
  fill(list, el("p", { class: "muted" }, "Weighing the albums…"));
  load().catch(report);
});
whenLibraryChanges(load);
