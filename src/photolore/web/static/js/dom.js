// Building elements. Strings always become text nodes: nothing in this page parses markup.

export const $ = (selector) => document.querySelector(selector);

function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else if (value === true) element.setAttribute(name, "");
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  fill(element, children);
  return element;
}

/** Replaces an element's children. Lists are flattened, and what is falsy is left out. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
}

export function el(tag, attributes = {}, ...children) {
  return build(document.createElement(tag), attributes, children);
}

export function svg(tag, attributes = {}, ...children) {
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

export function button(text, onclick, attributes = {}) {
  return el("button", { type: "button", onclick, ...attributes }, text);
}

export function field(label, attributes) {
  const input = el("input", { autocomplete: "off", ...attributes });
  return el("label", { class: "field" }, el("span", {}, label), input);
}

export function choice(label, hint, attributes) {
  const input = el("input", attributes);
  return el("label", { class: "choice" }, input, el("span", {}, label), el("small", {}, hint));
}

/** Shows an error. Where a name fits several places, `choose` gets the spelling of the one picked. */
export function showProblem(element, error, choose) {
  const places = choose ? (error.places ?? []) : [];
  fill(
    element,
    places.length ? "Several places have that name. Which one?\n" : error.message,
    places.map((place) => button(place.label, () => choose(place.spelling))),
  );
  element.hidden = false;
}

/** A form's submit handler, which runs once at a time and shows what goes wrong in the form. */
export function submitting(action) {
  let busy = false;
  return async (event) => {
    event.preventDefault();
    if (busy) return;
    const form = event.currentTarget;
    const [problem, submit] = [form.querySelector(".problem"), form.querySelector(".primary")];
    busy = submit.disabled = problem.hidden = true;
    try {
      await action(form);
    } catch (error) {
      showProblem(problem, error, (spelling) => {
        form.elements.place.value = spelling;
        form.requestSubmit();
      });
    } finally {
      busy = submit.disabled = false;
    }
  };
}

export const problemLine = () => el("p", { class: "problem", role: "alert", hidden: true });

/** A modal form. With a `verb`, submitting runs `action(form, close)`. */
export function sheet(title, body, verb, action) {
  const close = () => dialog.close();
  const form = el(
    "form",
    { onsubmit: submitting((submitted) => action(submitted, close)) },
    el("h1", {}, title),
    body,
    problemLine(),
    el(
      "footer",
      {},
      button(verb ? "Cancel" : "Close", close, { autofocus: !verb }),
      verb && el("button", { class: "primary" }, verb),
    ),
  );
  const attributes = { class: "sheet", "aria-label": title, onclose: () => dialog.remove() };
  const dialog = el("dialog", attributes, form);
  document.body.append(dialog);
  dialog.showModal();
  dialog.scrollTop = 0;
  return dialog;
}

let toastTimer;
const toastElement = el("div", { id: "toast", role: "status" });
document.body.append(toastElement);

/** A passing message. It goes into the topmost dialog, as all else is inert while one is open. */
export function toast(text, action) {
  const host = [...document.querySelectorAll("dialog[open]")].at(-1) ?? document.body;
  if (toastElement.parentNode !== host) host.append(toastElement);
  fill(toastElement, text && el("span", {}, text), action);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => fill(toastElement), 9000);
}

export const report = (error) => toast(error.message);

export const isTyping = (event) =>
  event.target.matches("select, input:not([type=checkbox], [type=radio])");
