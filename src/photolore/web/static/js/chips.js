// The search as it was understood, and the filters, as parts that can be edited.

import { $, button, el, fill } from "./dom.js";
import { box, go, state, years } from "./state.js";

export const CLOSEST = 60;

/** Puts the formal query in the search box, with one part's value selected for typing over. */
function edit(text, part = "") {
  const input = $("#query");
  input.value = text.replaceAll("\n", " ");
  input.focus();
  const start = input.value.indexOf(part);
  const value = /(?<=\(\w+, ").*?(?="[,)])|(?<=\(\w+, )[^"]*(?=\))/.exec(part);
  const from = start + (value?.index ?? 0);
  if (part) input.setSelectionRange(from, from + (value?.[0] ?? part).length);
}

const remove = (words, changes) => button("×", () => go(changes), { "aria-label": `Remove ${words}` });

function queryChip(chip, text) {
  const isExample = state.like && chip.text.startsWith("like(");
  return el(
    "li",
    { class: chip.negated ? "chip negated" : "chip" },
    button(chip.words, () => edit(text, chip.text), { title: `Edit ${chip.text}` }),
    chip.flipped && !isExample &&
      button("⇄", () => go({ q: chip.flipped }), { title: "The opposite", "aria-label": `Opposite of ${chip.words}` }),
    chip.without && remove(chip.words, { q: plain(chip.without), like: isExample ? "" : state.like }),
  );
}

const plain = (query) => (/^answer\((\w+)\) :- photo\(\1\)\.$/.test(query) ? "" : query);
const filterChip = (words, key) => el("li", { class: "chip" }, el("span", {}, words), remove(words, { [key]: "" }));

export function showChips({ chips = [], text = "", count = 0 }) {
  const [first, last] = years() ?? [];
  const hadFocus = $("#chips").contains(document.activeElement);
  fill(
    $("#chips"),
    chips.map((chip) => queryChip(chip, text)),
    state.top && filterChip(`closest ${state.top}`, "top"),
    box() && filterChip("map area", "box"),
    first && filterChip(first === last ? `${first}` : `${first}–${last}`, "years"),
    state.q && !state.top && count > 0 && count < CLOSEST &&
      el("li", {}, button("Show less likely ones", () => go({ top: CLOSEST }), { class: "link" })),
  );
  if (hadFocus) ($("#chips button") ?? $("#grid")).focus();
}
