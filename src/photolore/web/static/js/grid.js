// The grid of hits. Only the tiles in view exist, so its cost does not grow with their number.

import { get, thumbnail } from "./api.js";
import { el, fill, report } from "./dom.js";
import { Hits } from "./hits.js";
import { glanceWords, percent } from "./words.js";

const MARGIN = 8;
const CAPTION = 52;
const TALLEST = 8_000_000; // browsers cannot lay out much more, so longer grids scroll faster
const SETTLE_MS = 90;
const GLANCES_AT_ONCE = 200;

export class Grid {
  hits = new Hits();
  rows = new Uint32Array();
  selected = new Set();
  #tiles = new Map();
  #active = 0;
  #anchor = 0;
  #columns = 1;
  #rowHeight = 1;
  #tileWidth = 1;
  #lastTop = 0;
  #timer;

  constructor(element, { open, selectionChanged }) {
    Object.assign(this, { element, open, selectionChanged, sheet: el("div") });
    element.append(this.sheet);
    element.addEventListener("scroll", () => this.#draw(), { passive: true });
    element.addEventListener("click", (event) => this.#click(event));
    element.addEventListener("keydown", (event) => this.#key(event));
    new ResizeObserver(() => this.#layOut()).observe(element);
  }

  /** `fresh` rows are another list, and start at the top. Otherwise they are the same, updated. */
  show(hits, rows, fresh) {
    Object.assign(this, { hits, rows });
    if (fresh) this.element.scrollTop = this.#lastTop = this.#active = this.#anchor = 0;
    for (const tile of this.#tiles.values()) Object.assign(tile, { index: -1, current: false });
    this.#layOut();
  }

  idAt = (index) => this.hits.id[this.rows[index]];
  indexOf = (id) => this.rows.findIndex((row) => this.hits.id[row] === id);
  ids = () => [...new Set(this.rows.map((row) => this.hits.id[row]))].filter(Boolean);

  select(ids) {
    this.selected = new Set(ids);
    this.selected.delete(0);
    this.element.classList.toggle("selecting", this.selected.size > 0);
    this.#mark();
    this.selectionChanged();
  }

  moveTo(index) {
    this.#active = Math.max(0, Math.min(this.rows.length - 1, index));
    const top = Math.floor(this.#active / this.#columns) * this.#rowHeight;
    const lowest = top + this.#rowHeight - this.element.clientHeight;
    const offset = Math.min(top, Math.max(lowest, this.element.scrollTop * this.#speed));
    this.element.scrollTop = offset / this.#speed;
    this.#draw();
  }

  get #height() {
    return Math.ceil(this.rows.length / this.#columns) * this.#rowHeight + 72; // clears the toolbar
  }

  get #speed() {
    const view = this.element.clientHeight;
    return this.#height > TALLEST ? (this.#height - view) / (TALLEST - view) : 1;
  }

  #layOut() {
    const width = this.element.clientWidth - 2 * MARGIN;
    if (width <= 0) return;
    this.#columns = Math.max(2, Math.round(width / (width < 600 ? 160 : 195)));
    this.#tileWidth = Math.floor(width / this.#columns);
    this.#rowHeight = Math.round((this.#tileWidth - 10) * 0.75) + CAPTION;
    this.sheet.style.setProperty("--width", `${this.#tileWidth}px`);
    this.sheet.style.setProperty("--height", `${this.#rowHeight}px`);
    this.sheet.style.height = `${Math.min(this.#height, TALLEST)}px`;
    this.#draw();
  }

  #draw() {
    const { scrollTop, clientHeight } = this.element;
    const [columns, offset] = [this.#columns, scrollTop * this.#speed];
    const first = Math.max(0, Math.floor(offset / this.#rowHeight) - 1) * columns;
    const end = (Math.ceil((offset + clientHeight) / this.#rowHeight) + 2) * columns;
    const tiles = new Map();
    for (let index = first; index < Math.min(end, this.rows.length); index++) {
      // Several answers with values can share a photo.
      const key = this.hits.values.length ? `${this.idAt(index)}/${this.rows[index]}` : this.idAt(index);
      const tile = this.#tiles.get(key) ?? this.#newTile(this.idAt(index));
      if (tile.index !== index) this.#number(tile, index);
      const x = MARGIN + (index % columns) * this.#tileWidth;
      const y = Math.floor(index / columns) * this.#rowHeight - offset + scrollTop;
      const at = `${x}px ${Math.round(y)}px`;
      if (tile.at !== at) tile.element.style.translate = tile.at = at;
      tiles.set(key, tile);
    }
    for (const [key, tile] of this.#tiles) if (!tiles.has(key)) tile.element.remove();
    this.#tiles = tiles;
    this.#mark();
    // While the scroll bar is dragged, pictures would be out of view before they came.
    if (Math.abs(offset - this.#lastTop) > clientHeight) this.#timer = clearTimeout(this.#timer);
    this.#timer ??= setTimeout(() => this.#load().catch(report), offset ? SETTLE_MS : 0);
    this.#lastTop = offset;
  }

  #newTile(id) {
    const parts = {
      image: el("img", { alt: "", decoding: "async", draggable: "false" }),
      says: el("p", { class: "says" }),
      name: el("p", { class: "name" }),
      p: el("span", { class: "p" }),
    };
    const check = el("span", { class: "check", "aria-hidden": "true" });
    const element = el("div", { class: "tile", role: "option" }, Object.values(parts), check);
    this.sheet.append(element);
    return { id, element, ...parts };
  }

  #number(tile, index) {
    const row = this.rows[index];
    const values = this.hits.values[row];
    tile.index = index;
    Object.assign(tile.element, { id: `hit-${index}`, ariaPosInSet: index + 1, ariaSetSize: this.rows.length });
    tile.p.textContent = this.hits.p[row] < 1 ? percent(this.hits.p[row]) : "";
    if (values) tile.says.textContent = tile.says.title = values.join(" · ");
  }

  #mark() {
    for (const { element, id, index } of this.#tiles.values()) {
      const selected = String(this.selected.has(id));
      if (element.ariaSelected !== selected) element.ariaSelected = selected;
      element.classList.toggle("active", index === this.#active);
    }
    this.element.setAttribute("aria-activedescendant", `hit-${this.#active}`);
  }

  async #load() {
    this.#timer = undefined;
    const waiting = [...this.#tiles.values()].filter((tile) => tile.id && !tile.current);
    const replies = [];
    for (let start = 0; start < waiting.length; start += GLANCES_AT_ONCE) {
      const id = waiting.slice(start, start + GLANCES_AT_ONCE).map((tile) => tile.id);
      replies.push(get("photos", { id }));
    }
    const turn = Symbol();
    for (const tile of waiting) {
      tile.current = turn;
      if (!tile.image.src) tile.image.src = thumbnail(tile.id);
    }
    const glances = new Map((await Promise.all(replies)).flat().map((glance) => [glance.id, glance]));
    for (const tile of waiting) {
      const glance = glances.get(tile.id);
      if (!glance || tile.current !== turn) continue;
      tile.name.textContent = tile.name.title = glance.name;
      if (!this.hits.values.length) fill(tile.says, glanceWords(glance));
    }
  }

  #toggle(index) {
    const id = this.idAt(index);
    if (!this.selected.delete(id)) this.selected.add(id);
    this.#anchor = index;
    this.select(this.selected);
  }

  #extendTo(index) {
    const [from, to] = [Math.min(index, this.#anchor), Math.max(index, this.#anchor)];
    for (let each = from; each <= Math.min(to, this.rows.length - 1); each++) this.selected.add(this.idAt(each));
    this.select(this.selected);
  }

  #click(event) {
    const tile = [...this.#tiles.values()].find(({ element }) => element.contains(event.target));
    if (!tile) return;
    this.#active = tile.index;
    if (event.shiftKey) this.#extendTo(tile.index);
    else if (event.ctrlKey || event.metaKey || event.target.matches(".check")) this.#toggle(tile.index);
    else if (tile.id) this.open(tile.id);
  }

  #key(event) {
    if (!this.rows.length || event.altKey) return;
    const page = this.#columns * Math.max(1, Math.floor(this.element.clientHeight / this.#rowHeight));
    const step = {
      ArrowLeft: -1, ArrowRight: 1, ArrowUp: -this.#columns, ArrowDown: this.#columns,
      PageUp: -page, PageDown: page, Home: -Infinity, End: Infinity,
    }[event.key];
    if (step) {
      this.moveTo(this.#active + step);
      if (event.shiftKey) this.#extendTo(this.#active);
      else this.#anchor = this.#active;
    } else if (event.key === " ") this.#toggle(this.#active);
    else if (event.key === "Enter" && this.idAt(this.#active)) this.open(this.idAt(this.#active));
    else if (event.key === "a" && (event.ctrlKey || event.metaKey)) this.select(this.ids());
    else if (event.key === "Escape") this.select([]);
    else return;
    event.preventDefault();
  }
}
