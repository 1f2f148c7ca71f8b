// Questions about a photo, and the numbered objects that they can point at.

import { get, post } from "./api.js";
import { button, el, fill, problemLine, showProblem, submitting, svg } from "./dom.js";
import { evidenceList } from "./parts.js";

function answerItem(question, { answer, rationale, rationale_is_guess: isGuess, evidence }) {
  return el(
    "li",
    {},
    el("small", {}, question),
    el("strong", {}, answer),
    rationale && el("p", {}, rationale, " ", isGuess && el("small", {}, "(a language model’s reason: it may not be true)")),
    evidenceList(evidence),
  );
}

/** The section for one photo. Objects are drawn in `overlay`, an SVG of the photo's size. */
export function askSection(photo, overlay) {
  const input = el("input", { "aria-label": "Question", placeholder: "Why are they gathered here?", required: true, autocomplete: "off" });
  const [answers, problem] = [el("ul", { class: "answers", "aria-live": "polite" }), problemLine()];
  const waiting = el("p", { class: "muted", role: "status", hidden: true }, "Looking… The first time, a model has to load.");
  const objects = el("div", { class: "row objects" });

  const patiently = async (reply) => {
    waiting.hidden = false;
    return reply.finally(() => (waiting.hidden = true));
  };
  const pointAt = (number) => {
    input.setRangeText(`[${number}]`, input.selectionStart, input.selectionEnd, "end");
    input.focus();
  };
  const showObjects = (found) => {
    const size = Math.max(photo.width, photo.height) / 38;
    fill(objects, found.map(({ name }, number) => button(`[${number}] ${name}`, () => pointAt(number))), !found.length && el("small", {}, "No object was found."));
    fill(overlay, found.map(({ box: [x, y, right, bottom] }, number) =>
      svg(
        "g",
        { onclick: () => pointAt(number) },
        svg("rect", { x, y, width: right - x, height: bottom - y }),
        svg("text", { x: x + size / 4, y: y + size / 4, "font-size": size }, String(number)),
      )));
  };
  const detect = () => patiently(get(`photos/${photo.key}/objects`)).then(showObjects, (error) => showProblem(problem, error));
  fill(objects, button("Number the objects", detect), el("small", {}, "to ask about one: “What is [0] doing?”"));

  const onsubmit = submitting(async () => {
    const question = input.value;
    const reply = await patiently(post(`photos/${photo.key}/ask`, { question }));
    answers.prepend(answerItem(question, reply));
    if (reply.boxes) showObjects(reply.boxes);
    input.select();
  });
  return el(
    "form",
    { "aria-label": "Ask", onsubmit },
    el("h2", {}, "Ask"),
    el("div", { class: "row" }, input, el("button", { class: "primary" }, "Ask")),
    objects,
    waiting,
    problem,
    answers,
  );
}
