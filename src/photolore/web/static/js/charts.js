// Years on an axis: the timeline of all hits, and one photo's curve.

import { fill, svg } from "./dom.js";
import { DATED } from "./hits.js";
import { count } from "./words.js";

const AXIS = 20;
const SIDE = 14;

/** Whole decades around some years. Year y takes up x(y) to x(y + 1). */
function yearScale(first, last, width) {
  const [start, end] = [Math.floor((first - 1) / 10) * 10, Math.ceil((last + 2) / 10) * 10];
  const perYear = (width - 2 * SIDE) / (end - start);
  const step = [1, 2, 5, 10, 20, 50].find((years) => years * perYear >= 42) ?? 100;
  const x = (year) => SIDE + (year - start) * perYear;
  const yearAt = (pixel) => Math.max(start, Math.min(end - 1, Math.floor(start + (pixel - SIDE) / perYear)));
  const axis = (floor) => {
    const parts = [svg("path", { class: "axis", d: `M0 ${floor + 0.5}H${width}` })];
    for (let year = Math.ceil(start / step) * step; year < end; year += step) {
      parts.push(svg("path", { class: "axis", d: `M${x(year + 0.5)} ${floor}v4` }));
      parts.push(svg("text", { x: x(year + 0.5), y: floor + 16 }, String(year)));
    }
    return parts;
  };
  return { x, yearAt, axis, perYear };
}

export function yearCurve({ first_year: first, p }, { earliest, latest }) {
  const [width, floor] = [420, 70];
  const { x, axis } = yearScale(first, first + p.length - 1, width);
  const peak = Math.max(...p);
  const area = (from, to) => {
    const heights = p.slice(from - first, to - first + 1).map((value) => floor - (value / peak) * (floor - 4));
    const line = heights.map((y, i) => `L${x(from + i + 0.5)} ${y}`).join("");
    return `M${x(from)} ${floor}V${heights[0]}${line}H${x(to + 1)}V${floor}`;
  };
  const label = `Probability by year: 80% from ${earliest} to ${latest}`;
  return svg(
    "svg",
    { class: "chart guess", viewBox: `0 0 ${width} ${floor + AXIS}`, role: "img", "aria-label": label },
    svg("path", { class: "curve", d: area(first, first + p.length - 1) }),
    svg("path", { class: "interval", d: area(Math.max(first, earliest), latest) }),
    axis(floor),
  );
}

export class Timeline {
  #counts = new Map(); // year: [recorded, guessed]
  #from = null;

  constructor(element, filter) {
    this.element = element;
    const yearAt = (event) => this.scale.yearAt(event.clientX - element.getBoundingClientRect().left);
    const span = (event) => [this.#from, yearAt(event)].sort((a, b) => a - b);
    element.addEventListener("pointerdown", (event) => {
      element.setPointerCapture(event.pointerId);
      this.#from = yearAt(event);
    });
    element.addEventListener("pointermove", (event) => this.#from && this.#draw(span(event)));
    element.addEventListener("pointerup", (event) => this.#from && filter(span(event)));
    element.addEventListener("lostpointercapture", () => (this.#from = null));
    new ResizeObserver(() => this.#draw(this.years)).observe(element);
  }

  /** Returns how many rows have no year to show. */
  show(hits, rows, years) {
    const counts = (this.#counts = new Map());
    for (const row of rows) {
      const year = hits.year[row];
      const tally = counts.get(year) ?? counts.set(year, [0, 0]).get(year);
      tally[hits.recorded[row] & DATED ? 0 : 1]++;
    }
    const [recorded, guessed] = counts.get(0) ?? [0, 0];
    counts.delete(0);
    this.years = years;
    this.#draw(years);
    return recorded + guessed;
  }

  #draw(brush) {
    const { clientWidth: width, clientHeight: height } = this.element;
    if (!width) return;
    const known = this.#counts.size ? [...this.#counts.keys()] : [1901, new Date().getFullYear()];
    const { x, axis, perYear } = (this.scale = yearScale(Math.min(...known), Math.max(...known), width));
    const floor = height - AXIS;
    const unit = (floor - 4) / Math.max(...[...this.#counts.values()].map(([a, b]) => a + b), 4);
    const tall = (photos) => photos && Math.max(2, photos * unit);
    const gap = perYear > 5 ? 1 : 0.4;
    const bar = (kind, year, base, photos) =>
      photos && svg("rect", { class: kind, x: x(year) + gap, width: perYear - 2 * gap, y: base - tall(photos), height: tall(photos) });
    const bars = [...this.#counts].map(([year, [recorded, guessed]]) =>
      svg(
        "g",
        {},
        svg("title", {}, `${year}: ${count(recorded, "photo")} recorded, ${guessed} guessed`),
        bar("guess", year, floor - tall(recorded), guessed),
        bar("fact", year, floor, recorded),
      ));
    const brushed = brush && svg("rect", { class: "brush", x: x(brush[0]), width: Math.max(0, x(brush[1] + 1) - x(brush[0])), y: 0.5, height: floor });
    fill(this.element, svg("svg", { class: "chart", role: "img", "aria-label": "Photos by year. Drag to filter." }, bars, brushed, axis(floor)));
  }
}
