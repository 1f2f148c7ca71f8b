// The hits of a search, as columns. Filtering and sorting happen here, with no request.

const TYPES = { "<u1": Uint8Array, "<u2": Uint16Array, "<u4": Uint32Array, "<f4": Float32Array, "<f8": Float64Array };
export const PLACED = 1;
export const DATED = 2;

function decode({ type, data }) {
  const text = atob(data);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return new TYPES[type](bytes.buffer);
}

export class Hits {
  /** Takes the reply of /api/overview. Without `guesses`, guessed places and years are dropped. */
  constructor({ arrays = {}, count = 0, values = [] } = {}, guesses = true) {
    Object.assign(this, { count, values });
    for (const [name, array] of Object.entries(arrays)) this[name] = decode(array);
    for (let row = 0; row < count && !guesses; row++) {
      if (!(this.recorded[row] & PLACED)) this.lat[row] = NaN;
      if (!(this.recorded[row] & DATED)) this.year[row] = 0;
    }
  }

  /** The rows inside a box of degrees and a range of years. Either may be null. */
  filter(box, years) {
    const { lat, lon, year } = this;
    const rows = new Uint32Array(this.count);
    let kept = 0;
    for (let row = 0; row < this.count; row++) {
      if (years && !(years[0] <= year[row] && year[row] <= years[1])) continue;
      if (box && !(box[0] <= lon[row] && lon[row] <= box[2] && box[1] <= lat[row] && lat[row] <= box[3])) continue;
      rows[kept++] = row;
    }
    return rows.subarray(0, kept);
  }

  /** Rows come likeliest first. By date, those with none go last. */
  sort(rows, order) {
    const sign = { oldest: 1, newest: -1 }[order];
    if (!sign) return rows;
    const key = new Float64Array(this.count);
    for (const row of rows) key[row] = this.year[row] ? sign * this.day[row] : Number.MAX_VALUE;
    return rows.sort((a, b) => key[a] - key[b] || a - b);
  }
}
