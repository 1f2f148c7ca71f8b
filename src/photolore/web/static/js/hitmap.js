// All hits on the map, gathered into clusters. Picking one filters by it.

import { PLACED } from "./hits.js";
import { paintMark, WorldMap } from "./map.js";
import { xOf, yOf } from "./outlines.js";

const CELL = 44;
const short = new Intl.NumberFormat("en", { notation: "compact" });
const radiusOf = (photos) => (photos === 1 ? 5 : 8 + 2.8 * Math.log10(photos));

export class HitMap {
  #rows = [];
  #clusters = [];

  constructor(element, filter) {
    this.filterToView = () => filter(this.map.boxOf());
    this.map = new WorldMap(element, {
      label: "Map of the photos. Enter filters to the area in view",
      paint: (context) => this.#paint(context),
      enter: this.filterToView,
      pick: (x, y) => {
        const picked = this.#clusters.findLast((each) => Math.hypot(each.x - x, each.y - y) < each.radius + 5);
        if (picked) filter(this.#extent(this.#rows.filter((row) => picked.cells.includes(this.#cellOf(row))), 0.01));
      },
    });
  }

  /** Returns how many rows have no place to show. */
  show(hits, rows, box, refit) {
    if (hits !== this.hits) {
      this.hits = hits;
      this.x = Float64Array.from(hits.lon ?? [], xOf);
      this.y = Float64Array.from(hits.lat ?? [], yOf);
    }
    this.box = box;
    this.#rows = rows.filter((row) => !Number.isNaN(hits.lat[row]));
    if (refit || this.map.isUntouched) {
      this.map.fit(box ?? (this.#rows.length ? this.#extent(this.#rows, 0.5) : [-180, -55, 180, 75]));
    }
    this.map.redraw();
    return rows.length - this.#rows.length;
  }

  #extent(rows, margin) {
    const { lat, lon } = this.hits;
    let [west, south, east, north] = [180, 90, -180, -90];
    for (const row of rows) {
      west = Math.min(west, lon[row]);
      east = Math.max(east, lon[row]);
      south = Math.min(south, lat[row]);
      north = Math.max(north, lat[row]);
    }
    return [west - margin, south - margin, east + margin, north + margin];
  }

  /** Cells are fixed to the world, so that clusters stay put while the map is dragged. */
  #cellOf(row) {
    const across = this.map.view.scale / CELL;
    return Math.floor(this.y[row] * across) * 16_384 + Math.floor(this.x[row] * across);
  }

  #gather() {
    const { left, right, top, bottom, scale } = this.map.view;
    const cells = new Map();
    for (const row of this.#rows) {
      const [x, y] = [this.x[row], this.y[row]];
      if (x < left || x > right || y < top || y > bottom) continue;
      const key = this.#cellOf(row);
      const cell = cells.get(key) ?? cells.set(key, { cells: [key], x: 0, y: 0, photos: 0, facts: 0 }).get(key);
      cell.x += x;
      cell.y += y;
      cell.photos++;
      cell.facts += this.hits.recorded[row] & PLACED;
    }
    const clusters = [];
    for (const cell of [...cells.values()].sort((a, b) => b.photos - a.photos)) {
      cell.x = (cell.x / cell.photos - left) * scale;
      cell.y = (cell.y / cell.photos - top) * scale;
      const reach = radiusOf(cell.photos) + 4;
      const near = clusters.find((other) => Math.hypot(other.x - cell.x, other.y - cell.y) < other.radius + reach);
      if (near) {
        near.cells.push(...cell.cells);
        near.photos += cell.photos;
        near.facts += cell.facts;
      } else clusters.push(cell);
      (near ?? cell).radius = radiusOf((near ?? cell).photos);
    }
    return clusters;
  }

  #paint(context) {
    const { map, box } = this;
    if (box) {
      const [[left, top], [right, bottom]] = [map.pixelOf(box[3], box[0]), map.pixelOf(box[1], box[2])];
      context.strokeStyle = map.colour("fact");
      context.strokeRect(left, top, right - left, bottom - top);
    }
    context.textAlign = "center";
    context.font = `bold ${context.font.replace("11px", "10px")}`;
    this.#clusters = this.#gather();
    for (const { x, y, radius, photos, facts } of this.#clusters) {
      paintMark(context, map, x, y, radius, facts === photos);
      if (facts && facts < photos) { // the recorded share of a mixed cluster
        context.beginPath();
        context.arc(x, y, radius, -Math.PI / 2, (2 * facts / photos - 0.5) * Math.PI);
        context.setLineDash([]);
        Object.assign(context, { strokeStyle: map.colour("fact"), lineWidth: 3.5 }).stroke();
      }
      context.fillStyle = map.colour(facts === photos ? "on-fact" : "guess");
      if (photos > 1) context.fillText(short.format(photos), x, y + 0.5);
    }
    return this.#clusters.map(({ x, y, radius }) => [x, y, radius]);
  }
}
