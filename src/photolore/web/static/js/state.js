// What the page shows lives in its address, so that links, reloading and Back all work.

const KEYS = ["q", "top", "like", "guesses", "sort", "box", "years", "view", "photo"];
const listeners = [];

export const state = {};

function read() {
  const parameters = new URLSearchParams(location.search);
  const changed = new Set(KEYS.filter((key) => state[key] !== (parameters.get(key) ?? "")));
  for (const key of changed) state[key] = parameters.get(key) ?? "";
  for (const [keys, listener] of listeners) if (keys.some((key) => changed.has(key))) listener();
}

export function go(changes, { replace = false } = {}) {
  const pairs = Object.entries({ ...state, ...changes }).filter(([, value]) => value);
  const url = pairs.length ? `?${new URLSearchParams(pairs)}` : "./";
  const same = new URL(url, location).href === location.href;
  history[replace || same ? "replaceState" : "pushState"](null, "", url);
  read();
}

export const search = (q, more) =>
  go({ ...Object.fromEntries(KEYS.map((key) => [key, ""])), guesses: state.guesses, q, ...more });

export const whenChanged = (keys, listener) => listeners.push([keys, listener]);

export function start() {
  addEventListener("popstate", read);
  read();
}

function numbers(text, length) {
  const parts = text.split(",").map(Number);
  return parts.length === length && parts.every(Number.isFinite) ? parts : null;
}

export const showsGuesses = () => state.guesses !== "off";
/** [west, south, east, north] in degrees, or null. */
export const box = () => numbers(state.box, 4);
/** [first, last], or null. */
export const years = () => numbers(state.years, 2);

const libraryListeners = [];
export const whenLibraryChanges = (listener) => libraryListeners.push(listener);
export const libraryChanged = () => Promise.allSettled(libraryListeners.map((each) => each()));
