// Coasts and borders, in Mercator units: x and y run from 0 to 1, west to east and north to south.

import { address, request } from "./api.js";

const [LAND, LAKE, BORDER, STATE_BORDER] = [0, 1, 2, 3];
const DETAILS = [["crude", 0], ["low", 1500], ["intermediate", 14_000]]; // from this many pixels a world
const loaded = new Map();
const loading = new Map();

export const xOf = (lon) => (lon + 180) / 360;
export const lonOf = (x) => x * 360 - 180;
export const latOf = (y) => (Math.atan(Math.sinh(Math.PI * (1 - 2 * y))) * 180) / Math.PI;
export const yOf = (lat) =>
  0.5 - Math.atanh(Math.sin((Math.max(-89, Math.min(89, lat)) * Math.PI) / 180)) / (2 * Math.PI);

async function load(detail) {
  const data = new Float32Array(await (await request(address(`map/outlines/${detail}`))).arrayBuffer());
  const shapes = [];
  for (let at = 0; at < data.length; at += 2 + 2 * data[at + 1]) {
    const points = data.subarray(at + 2, at + 2 + 2 * data[at + 1]);
    let [left, top, right, bottom] = [1, 1, 0, 0];
    for (let i = 0; i < points.length; i += 2) {
      const x = (points[i] = xOf(points[i]));
      const y = (points[i + 1] = yOf(points[i + 1]));
      left = Math.min(left, x);
      right = Math.max(right, x);
      top = Math.min(top, y);
      bottom = Math.max(bottom, y);
    }
    shapes.push({ kind: data[at], points, left, top, right, bottom });
  }
  loaded.set(detail, shapes);
}

function pathOf({ points }) {
  const path = new Path2D();
  for (let i = 0; i < points.length; i += 2) path.lineTo(points[i], points[i + 1]);
  return path;
}

/** Paints with the best detail at hand, and calls `redraw` once a better one has come. */
export function paintOutlines(context, view, colour, redraw) {
  const fitting = DETAILS.filter(([, from]) => view.scale >= from).map(([detail]) => detail);
  const wanted = fitting.at(-1);
  if (!loaded.has(wanted)) {
    if (!loading.has(wanted)) loading.set(wanted, load(wanted));
    loading.get(wanted).then(redraw, () => loading.delete(wanted));
  }
  const fills = { [LAND]: colour("land"), [LAKE]: colour("sea") };
  const widths = { [BORDER]: 0.9, [STATE_BORDER]: view.scale > 1500 ? 0.45 : 0 };
  context.save();
  context.scale(view.scale, view.scale);
  context.translate(-view.left, -view.top);
  context.strokeStyle = colour("border");
  for (const shape of loaded.get(fitting.findLast((detail) => loaded.has(detail))) ?? []) {
    const { kind, left, top, right, bottom } = shape;
    if (right < view.left || left > view.right || bottom < view.top || top > view.bottom) continue;
    if (kind in fills && (right - left + bottom - top) * view.scale > (kind === LAKE ? 9 : 1.5)) {
      context.fillStyle = fills[kind];
      context.fill((shape.path ??= pathOf(shape)));
    } else if (widths[kind]) {
      context.lineWidth = widths[kind] / view.scale;
      context.stroke((shape.path ??= pathOf(shape)));
    }
  }
  context.restore();
}
