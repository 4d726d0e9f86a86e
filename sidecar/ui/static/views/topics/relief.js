// The U-matrix as shaded terrain: ridges stand where neighbouring cells differ.
import { el } from "../dom.js";

const RELIEF_BANDS = 7;

/** A Catmull-Rom spline through `values`, sampled `count` times; each value stands in the middle of its cell. */
function resampled(values, count) {
  const at = (position) => values[Math.max(0, Math.min(values.length - 1, position))];
  const samples = new Float32Array(count);
  for (let sample = 0; sample < count; sample++) {
    const position = ((sample + 0.5) * values.length) / count - 0.5;
    const cell = Math.floor(position);
    const t = position - cell;
    const a = at(cell - 1),
      b = at(cell),
      c = at(cell + 1),
      d = at(cell + 2);
    samples[sample] = b + 0.5 * t * (c - a + t * (2 * a - 5 * b + 4 * c - d + t * (3 * (b - c) + d - a)));
  }
  return samples;
}

/** Black, with height as opacity, so that the style sheet can turn it to suit the theme. */
export function reliefCanvas(uMatrix, { width, height }) {
  const heights = uMatrix.flat();
  const lowest = Math.min(...heights);
  const range = Math.max(...heights) - lowest || 1;
  const rows = uMatrix.map((row) => resampled(row, width));
  const image = new ImageData(width, height);
  for (let x = 0; x < width; x++) {
    const column = resampled(
      rows.map((row) => row[x]),
      height,
    );
    for (let y = 0; y < height; y++) {
      const band = Math.floor(((column[y] - lowest) / range) * RELIEF_BANDS);
      // Squared, so that the valleys stay clear for the hits.
      image.data[4 * (y * width + x) + 3] = 255 * (band / (RELIEF_BANDS - 1)) ** 2;
    }
  }
  const canvas = el("canvas", { class: "relief", width, height });
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
}
