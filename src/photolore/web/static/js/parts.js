// Pieces that several views share.

import { thumbnail } from "./api.js";
import { button, el } from "./dom.js";
import { go } from "./state.js";
import { percent } from "./words.js";

export function thumb(photo, label = `Open photo ${photo}`) {
  const image = el("img", { src: thumbnail(photo), alt: "", loading: "lazy" });
  return button(image, () => go({ photo }), { class: "thumb", "aria-label": label });
}

export const strip = (photos) => photos.length > 0 && el("div", { class: "strip" }, photos.map((photo) => thumb(photo)));

export const meter = (p) => el("span", { class: "meter", "--p": `${Math.round(p * 100)}%` });

/** One line of a list of probabilities. */
export function odds(name, p, { kind = "guess", actions = [] } = {}) {
  const label = typeof name === "string" ? el("span", {}, name) : name;
  return el("li", { class: kind }, label, meter(p), el("span", {}, percent(p)), el("span", { class: "writes" }, actions));
}

export function evidenceList(lines) {
  const item = (line) =>
    el("li", { title: `Weight ${percent(line.weight)}` }, meter(line.weight), el("span", {}, line.text), strip(line.photos ?? []));
  return lines.length > 0 && el("ul", { class: "evidence" }, lines.map(item));
}
