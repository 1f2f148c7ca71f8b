// A map that pans and zooms by mouse, touch and keyboard. Its owner paints the marks.

import { get, latest } from "./api.js";
import { button, el } from "./dom.js";
import { latOf, lonOf, paintOutlines, xOf, yOf } from "./outlines.js";

const DEEPEST = 2 ** 19; // pixels around the world; the outlines are good to about a kilometre
const EQUATOR_KM = 40_075;
const darkMode = matchMedia("(prefers-color-scheme: dark)");
const clamp = (value, low, high) => Math.max(low, Math.min(high, value));

export class WorldMap {
  #centre = [0.5, 0.42];
  #scale = 0;
  #wanted = null; // a box to fit, until a person moves the map
  #towns = [];
  #townsOf = "";
  #fetchTowns = latest((box) => get("map/towns", box));
  #pointers = new Map();
  #dragged = 0;
  #frame;
  #timer;

  /** `paint(context, map)` draws marks and returns the circles [x, y, r] that names keep clear of. */
  constructor(element, { label, paint, pick, enter, wheelNeedsFocus = false }) {
    this.canvas = el("canvas", { tabindex: 0, role: "application", "aria-label": `${label}. Arrows move, plus and minus zoom.` });
    Object.assign(this, { element, paint, pick, enter });
    const zoom = (text, name, factor) => button(text, () => this.#zoom(factor), { "aria-label": name, tabindex: -1 });
    element.classList.add("map");
    element.append(
      this.canvas,
      el("div", { class: "zoom" }, zoom("+", "Zoom in", 2), zoom("−", "Zoom out", 0.5)),
      el("small", {}, "GSHHG, GeoNames"),
    );
    const on = (name, handler) => this.canvas.addEventListener(name, handler, { passive: false });
    on("pointerdown", (event) => this.#press(event));
    on("pointermove", (event) => this.#drag(event));
    on("lostpointercapture", (event) => this.#pointers.delete(event.pointerId));
    on("click", (event) => this.#dragged < 5 && this.pick?.(event.offsetX, event.offsetY));
    on("keydown", (event) => this.#key(event));
    on("wheel", (event) => {
      if (wheelNeedsFocus && document.activeElement !== this.canvas) return;
      event.preventDefault();
      this.#zoom(2 ** clamp(-event.deltaY / (event.deltaMode ? 8 : 250), -1, 1), event.offsetX, event.offsetY);
    });
    new ResizeObserver(this.redraw).observe(element);
    darkMode.addEventListener("change", this.redraw);
  }

  colour = (name) => getComputedStyle(this.element).getPropertyValue(`--${name}`);
  pixelOf = (lat, lon) => [(xOf(lon) - this.view.left) * this.#scale, (yOf(lat) - this.view.top) * this.#scale];
  positionAt = (x, y) => [latOf(this.view.top + y / this.#scale), clamp(lonOf(this.view.left + x / this.#scale), -180, 180)];
  pixelsOf = (km, lat) => (km / EQUATOR_KM / Math.cos((clamp(lat, -85, 85) * Math.PI) / 180)) * this.#scale;

  /** [west, south, east, north] of a rectangle of pixels, by default the whole view. */
  boxOf(left = 0, top = 0, right = this.width, bottom = this.height) {
    const [[north, west], [south, east]] = [this.positionAt(left, top), this.positionAt(right, bottom)];
    return [west, south, east, north];
  }

  get isUntouched() {
    return Boolean(this.#wanted) || !this.#scale;
  }

  fit(box) {
    this.#wanted = box;
    this.redraw();
  }

  fitAround(lat, lon, km) {
    const degrees = (km / EQUATOR_KM) * 360;
    this.fit([lon - degrees, lat - degrees, lon + degrees, lat + degrees]);
  }

  redraw = () => {
    this.#frame ??= requestAnimationFrame(() => {
      this.#frame = undefined;
      if (this.element.clientWidth) this.#draw();
    });
  };

  #settleView() {
    [this.width, this.height] = [this.element.clientWidth, this.element.clientHeight];
    if (this.#wanted) {
      const [west, south, east, north] = this.#wanted;
      const [left, right, top, bottom] = [xOf(west), xOf(east), yOf(north), yOf(south)];
      this.#centre = [(left + right) / 2, (top + bottom) / 2];
      this.#scale = Math.min(this.width / (right - left), this.height / (bottom - top), DEEPEST / 2) * 0.85;
    }
    this.#scale = clamp(this.#scale, this.width, DEEPEST);
    const [halfX, halfY] = [this.width / 2 / this.#scale, this.height / 2 / this.#scale];
    const x = clamp(this.#centre[0], halfX, 1 - halfX);
    const y = halfY > 0.5 ? 0.4 : clamp(this.#centre[1], Math.min(halfY, 0.4), 1 - halfY);
    this.#centre = [x, y];
    this.view = { scale: this.#scale, left: x - halfX, right: x + halfX, top: y - halfY, bottom: y + halfY };
  }

  #draw() {
    this.#settleView();
    this.canvas.width = this.width * devicePixelRatio;
    this.canvas.height = this.height * devicePixelRatio;
    const context = this.canvas.getContext("2d");
    context.scale(devicePixelRatio, devicePixelRatio);
    context.font = `11px ${getComputedStyle(this.element).fontFamily}`;
    context.textBaseline = "middle";
    paintOutlines(context, this.view, this.colour, this.redraw);
    context.save();
    const marks = this.paint(context, this);
    context.restore();
    this.#paintTowns(context, marks);
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#loadTowns(), 120);
  }

  async #loadTowns() {
    const [west, south, east, north] = this.boxOf();
    if (this.#townsOf === String(this.boxOf())) return;
    this.#townsOf = String(this.boxOf());
    this.#towns = await this.#fetchTowns({ west, south, east, north }).catch(() => []);
    this.redraw();
  }

  #paintTowns(context, marks) {
    const taken = marks.map(([x, y, r]) => [x - r, y - r, x + r, y + r]);
    let room = (this.width * this.height) / 9000;
    Object.assign(context, { fillStyle: this.colour("muted"), strokeStyle: this.colour("land"), lineWidth: 3, lineJoin: "round" });
    for (const town of this.#towns) {
      const [x, y] = this.pixelOf(town.lat, town.lon);
      const under = marks.find(([markX, markY, r]) => Math.hypot(markX - x, markY - y) < r);
      if (under && Math.hypot(under[0] - x, under[1] - y) > 3) continue; // it would misname the mark
      const left = under ? under[0] + under[2] + 3 : x + 5;
      const right = left + context.measureText(town.name).width;
      if (x < 0 || right > this.width || y < 8 || y > this.height - 18) continue;
      if (taken.some(([a, b, c, d]) => left < c && right > a && y - 7 < d && y + 7 > b)) continue;
      taken.push([x - 16, y - 15, right + 16, y + 15]);
      context.strokeText(town.name, left, y);
      context.fillText(town.name, left, y);
      if (!under) context.fillRect(x - 1.5, y - 1.5, 3, 3);
      if (--room < 1) break;
    }
  }

  #pan(x, y) {
    this.#wanted = null;
    this.#centre = [this.#centre[0] + x / this.#scale, this.#centre[1] + y / this.#scale];
    this.redraw();
  }

  /** The point at x, y stays where it is. */
  #zoom(factor, x = this.width / 2, y = this.height / 2) {
    this.#pan(x - this.width / 2, y - this.height / 2);
    this.#scale = clamp(this.#scale * factor, this.width, DEEPEST);
    this.#pan(this.width / 2 - x, this.height / 2 - y);
  }

  #press(event) {
    this.canvas.setPointerCapture(event.pointerId);
    this.#pointers.set(event.pointerId, [event.offsetX, event.offsetY]);
    this.#dragged = 0;
  }

  #drag({ pointerId, offsetX: x, offsetY: y }) {
    if (!this.#pointers.has(pointerId)) return;
    const [lastX, lastY] = this.#pointers.get(pointerId);
    const other = [...this.#pointers].find(([id]) => id !== pointerId)?.[1];
    this.#pointers.set(pointerId, [x, y]);
    this.#dragged += Math.hypot(x - lastX, y - lastY);
    if (!other) return this.#pan(lastX - x, lastY - y);
    const apart = (a, b) => Math.hypot(a - other[0], b - other[1]) || 1;
    this.#zoom(apart(x, y) / apart(lastX, lastY), ...other);
  }

  #key(event) {
    const action = {
      ArrowLeft: () => this.#pan(-60, 0),
      ArrowRight: () => this.#pan(60, 0),
      ArrowUp: () => this.#pan(0, -60),
      ArrowDown: () => this.#pan(0, 60),
      "+": () => this.#zoom(2),
      "=": () => this.#zoom(2),
      "-": () => this.#zoom(0.5),
      Enter: this.enter,
    }[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    event.stopPropagation();
    action();
  }
}

/** A fact is a solid disc, and a guess a dashed ring. */
export function paintMark(context, map, x, y, radius, isFact) {
  context.beginPath();
  context.arc(x, y, radius, 0, 2 * Math.PI);
  context.fillStyle = map.colour(isFact ? "fact" : "guess-wash");
  context.strokeStyle = map.colour(isFact ? "card" : "guess-mark");
  context.lineWidth = 1.5;
  context.setLineDash(isFact ? [] : [3, 2]);
  context.fill();
  context.stroke();
}
