// Numbers and facts in words.

import { el } from "./dom.js";

export const number = (value) => value.toLocaleString("en");
export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;

/** Only what is certain reads 100%. */
export const percent = (p) => `${p === 1 ? 100 : Math.min(99, Math.round(p * 100))}%`;

export const SOURCES = {
  person: "entered by a person",
  sidecar: "from a sidecar",
  camera: "recorded in the file",
  album: "guessed from its album",
  model: "guessed from the picture",
};
export const isGuess = (source) => source === "album" || source === "model";

export const labelName = (name) => name.replaceAll("_", " ").replaceAll("/", ", ");

/** An EDTF date, without its time of day. */
export function dateWords(edtf) {
  const plain = edtf.split("T")[0].replaceAll("~", "")
    .replace(/^(\d\d)(\d\d)\/\1(\d\d)$/, "$1$2–$3")
    .replace("/", "–")
    .replace(/^(\d{3})X$/, "$10s");
  return edtf.includes("~") ? `c. ${plain}` : plain;
}

/** A photo's date and place. A guess ends in a question mark, so colour is never the only sign. */
export function glanceWords(glance) {
  const part = (text, source) => {
    const guess = isGuess(source);
    const attributes = { class: guess ? "guess" : "fact", title: SOURCES[source] };
    return text && el("span", attributes, guess ? `${text}?` : text);
  };
  return [
    part(glance.date && dateWords(glance.date), glance.date_source),
    part(glance.place, glance.place_source),
  ];
}

/** What a person said, from a batch's example. */
export function statementWords(said) {
  const labels = Object.entries({ ...said.attributes, ...said.affordances });
  return [
    said.place?.label,
    said.period ? dateWords(said.period) : said.date_unknown && "date unknown",
    said.scene && labelName(said.scene),
    ...labels.map(([name, holds]) => (holds ? name : `not ${name}`)),
    "alone" in said && (said.alone ? "out of its album" : "back in its album"),
    said.note && `“${said.note}”`,
  ].filter(Boolean).join("; ");
}
