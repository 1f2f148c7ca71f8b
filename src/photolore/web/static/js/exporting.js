// Downloads.

import { address, post } from "./api.js";
import { choice, el, sheet } from "./dom.js";

const FORMATS = [
  ["csv", "CSV", "For a spreadsheet or a catalogue. Dates are EDTF, and each value names its source."],
  ["xmp", "XMP sidecars", "A zip file, for Lightroom, digiKam and others. Only facts go into standard fields."],
  ["geojson", "GeoJSON", "Points for a map or a GIS."],
  ["jsonl", "JSON Lines", "Every probability and all the evidence."],
];

/** `photos` are ids, or null for the whole library. */
export function exportSheet(photos, words) {
  const dialog = sheet(
    `Export ${words}`,
    FORMATS.map(([value, label, hint]) => choice(label, hint, { type: "radio", name: "format", value, checked: value === "csv" })),
    "Download",
    async (form, close) => {
      if (photos?.length === 0) throw new Error("There is no photo to export.");
      const held = photos && (await post("selections", { photos }));
      el("a", { href: address("export", { format: form.elements.format.value, ...held }), download: true }).click();
      close();
    },
  );
  dialog.querySelector("input").focus();
}
