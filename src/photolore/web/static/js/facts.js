// A photo's where, when and what, each with its evidence and the means to accept or correct it.

import { address } from "./api.js";
import { yearCurve } from "./charts.js";
import { button, el, report } from "./dom.js";
import { correctSheet, enter } from "./edits.js";
import { paintMark, WorldMap } from "./map.js";
import { evidenceList, odds } from "./parts.js";
import { search, showsGuesses } from "./state.js";
import { isGuess, labelName, number, SOURCES } from "./words.js";

const TOWN_KM = 25;
const KINDS = [
  // The record's field, its heading, the query's predicate, how many to list and from what p.
  ["scene", "Scene", "scene", 3, 0.05],
  ["attributes", "Attributes", "attribute", 5, 0.5],
  ["affordances", "Activities", "affords", 4, 0.5],
];

let shown;
const mapElement = el("div");
const map = new WorldMap(mapElement, { label: "Where the photo may have been taken", paint: paintPlace, wheelNeedsFocus: true });

function paintPlace(context) {
  const { where, points } = shown;
  const [x, y] = map.pixelOf(where.lat, where.lon);
  const isExact = !isGuess(where.source) && !where.alternatives.length;
  const disc = (centreX, centreY, radius) => {
    context.beginPath();
    context.arc(centreX, centreY, radius, 0, 2 * Math.PI);
  };
  if (!isExact && !showsGuesses()) return [];
  context.fillStyle = context.strokeStyle = map.colour(isExact ? "fact" : "guess-mark");
  for (const point of points) {
    context.globalAlpha = isExact ? 0.12 : Math.min(0.55, 0.06 + Math.sqrt(point.p) * 0.6) / (1 + point.spread_km / 400);
    disc(...map.pixelOf(point.lat, point.lon), Math.max(3 + 12 * Math.sqrt(point.p), map.pixelsOf(point.spread_km, point.lat)));
    context.fill();
  }
  context.globalAlpha = 1;
  if (!isExact && where.radius_km < 3000) { // a wider circle is no circle on this projection
    context.setLineDash([5, 4]);
    disc(x, y, map.pixelsOf(where.radius_km, where.lat));
    context.stroke();
  }
  paintMark(context, map, x, y, 6, isExact);
  return [[x, y, 7]];
}

const record = (said, verb = "label") => enter(verb, { photos: [shown.id], ...said }).catch(report);
export const correct = (focus) => shown?.id && correctSheet([shown.id], { focus, around: shown.where });

function heading(title, source, ...actions) {
  const badge = source && el("span", { class: `badge ${isGuess(source) ? "guess" : "fact"}` }, SOURCES[source]);
  return el("header", {}, el("h2", {}, title), badge, shown.id && el("div", { class: "row writes" }, actions));
}

/** The start of Where and When. `words` is what is known, then after a semicolon what is guessed. */
function verdict(title, topic, { source, known }, words) {
  const guess = known ? words.split("; ").slice(1).join("; ") : words;
  const canAccept = !known && guess !== "cannot tell";
  return [
    heading(
      title,
      source,
      canAccept && button("Accept", () => record({ about: [topic] }, "accept"), { class: "guess", "aria-label": `Accept the ${topic}` }),
      button("Correct", () => correct(topic), { "aria-label": `Correct the ${topic}` }),
    ),
    known ? el("p", { class: "verdict" }, words.split("; ")[0]) : el("p", { class: "verdict if-no-guesses" }, "Not recorded"),
    guess && el("p", { class: "verdict guess" }, guess),
  ];
}

function reasons(about, { source }) {
  const lines = shown.evidence.filter((line) => line.about === about).slice(isGuess(source) ? 0 : 1);
  const conflicts = shown.words.conflicts.filter((_, i) => shown.conflicts[i].about === about);
  return [
    conflicts.map((text) => el("p", { class: "problem" }, text)),
    lines.length > 0 && el("details", { class: "guess", open: true }, el("summary", {}, "Evidence"), evidenceList(lines)),
  ];
}

function whereSection() {
  const { where } = shown;
  // An area's share is what its towns in the list leave. The continent goes without saying.
  const words = (label) =>
    `${where.alternatives.some((town) => town.label.endsWith(`, ${label}`)) ? "Elsewhere in " : ""}${label.replace(/, [^,]*$/, "")}`;
  const alternative = ({ label, p, lat, lon }) =>
    odds(button(words(label), () => map.fitAround(lat, lon, 150), { class: "link", title: "Show on the map" }), p, {
      actions: shown.id && button("✓", () => record({ place: label }), { class: "quiet", title: "It was taken here", "aria-label": `It was taken in ${label}` }),
    });
  const others = where.alternatives.filter(({ p }) => p >= 0.01).slice(0, 4);
  const radius = `80% within ${number(Math.ceil(where.radius_km))} km of the mark`;
  map.fitAround(where.lat, where.lon, Math.max(TOWN_KM, where.radius_km * (where.likely ? 0.6 : 1)));
  return el(
    "section",
    { "aria-label": "Where" },
    verdict("Where", "place", where, shown.words.where),
    el("div", { class: isGuess(where.source) && "guess" }, mapElement),
    where.alternatives.length > 0 && el("small", { class: "guess" }, radius),
    others.length > 0 && el("ul", { class: "odds guess" }, others.map(alternative)),
    reasons("where", where),
  );
}

function whenSection() {
  const { when, curve } = shown;
  return el(
    "section",
    { "aria-label": "When" },
    verdict("When", "date", when, shown.words.when),
    curve.p.length > 1 && yearCurve(curve, when),
    reasons("when", when),
  );
}

function labelList([kind, title, predicate, top, floor]) {
  const said = kind === "scene" ? { [shown.entered.scene]: true } : (shown.entered[kind] ?? {});
  const ranked = Object.entries(shown[kind]).sort((a, b) => b[1] - a[1]);
  const listed = ranked.filter(([name, p], rank) => name in said || (rank < top && p >= floor));
  const mark = (sign, label, value) =>
    button(sign, () => record({ [kind]: kind === "scene" ? value : [value] }), { class: "quiet", title: label, "aria-label": label });
  const item = ([name, p]) => {
    const query = `answer(P) :- ${predicate}(P, ${JSON.stringify(name)}).`;
    const words = `${said[name] === false ? "not " : ""}${labelName(name)}`;
    return odds(button(words, () => search(query), { class: "link", title: "Find photos with this label" }), said[name] === false ? 1 : p, {
      kind: name in said ? "fact" : "guess",
      actions: shown.id && !(name in said) && [mark("✓", `Yes: ${words}`, name), kind !== "scene" && mark("✕", `No: ${words}`, `not ${name}`)],
    });
  };
  const allGuessed = !listed.some(([name]) => name in said);
  return listed.length > 0 &&
    el("div", { class: allGuessed && "guess" }, el("p", { class: "kind" }, title), el("ul", { class: "odds labels" }, listed.map(item)));
}

function fileSection() {
  const { entered, id } = shown;
  return el(
    "section",
    { "aria-label": "File" },
    el("h2", {}, "File"),
    [shown.path, ...shown.copies].map((path) => el("small", {}, path)),
    el("small", {}, `${number(shown.width)} × ${number(shown.height)} pixels`),
    el(
      "div",
      { class: "row" },
      el("a", { class: "button", href: address(`photos/${shown.key}/report`), download: true }, "Save a report"),
      id && button(entered.alone ? "Put back in its album" : "Take out of its album", () => record({ alone: !entered.alone }), { class: "writes" }),
    ),
  );
}

function wordsSection() {
  const lines = [
    !shown.id && el("p", { class: "muted" }, "Examined by itself. It is not in the library."),
    shown.offline && el("p", { class: "muted" }, "The original is offline, so this is the library’s small copy."),
    shown.caption && el("p", { class: "caption" }, shown.caption),
    shown.keywords.length > 0 && el("small", {}, `Keywords: ${shown.keywords.join(", ")}`),
    shown.entered.note && el("p", {}, `Note: ${shown.entered.note}`),
  ].filter(Boolean);
  return lines.length > 0 && el("section", { "aria-label": "Notes" }, lines);
}

/** The sections for a photo's record, with `ask` among them. */
export function factSections(photo, ask) {
  shown = photo;
  const what = el("section", { "aria-label": "What" }, heading("What", null, button("Add a label", () => correct("scene"))), KINDS.map(labelList));
  return [wordsSection(), whereSection(), whenSection(), what, ask, fileSection()];
}
