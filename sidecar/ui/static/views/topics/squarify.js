// The squarified treemap of Bruls, Huizing and van Wijk (2000).

const sumOf = (numbers) => numbers.reduce((sum, number) => sum + number, 0);

/** The worst aspect ratio among `areas` laid in one strip along `side`. */
function worstAspect(areas, side) {
  const thickness = sumOf(areas) / side;
  return Math.max(...areas.map((area) => Math.max(area / thickness ** 2, thickness ** 2 / area)));
}

/** One box for each positive weight, in order, that together fill `box`. Falling weights give the best shapes. */
export function squarify(weights, box) {
  let { x, y, width, height } = box;
  const scale = (width * height) / sumOf(weights);
  const waiting = weights.map((weight) => weight * scale);
  const boxes = [];
  while (waiting.length) {
    const side = Math.min(width, height);
    const strip = [waiting.shift()];
    while (waiting.length && worstAspect([...strip, waiting[0]], side) <= worstAspect(strip, side)) {
      strip.push(waiting.shift());
    }
    const thickness = sumOf(strip) / side;
    const upright = width >= height;
    let offset = 0;
    for (const area of strip) {
      const length = area / thickness;
      boxes.push(
        upright
          ? { x, y: y + offset, width: thickness, height: length }
          : { x: x + offset, y, width: length, height: thickness },
      );
      offset += length;
    }
    if (upright) [x, width] = [x + thickness, width - thickness];
    else [y, height] = [y + thickness, height - thickness];
  }
  return boxes;
}
