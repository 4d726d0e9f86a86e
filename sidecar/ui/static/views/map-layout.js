// Where the map's dots and labels go, in pixels.

const MOST_DOTS = 3000;
const SEED_ANGLE = Math.PI * (3 - Math.sqrt(5));

/** Hits that share a cell spiral out from its middle. Of very many hits, an even sample is drawn. */
export function placeDots(map, { width, height }) {
  const stride = Math.ceil(map.points.length / MOST_DOTS);
  const points = map.points.filter((_, rank) => rank % stride === 0);
  const cell = { width: width / map.width, height: height / map.height };
  const cells = [...Map.groupBy(points, ({ x, y }) => `${x},${y}`).values()];
  const fullest = Math.max(...cells.map((inCell) => inCell.length));
  const room = 0.75 * Math.sqrt(cell.width * cell.height);
  const spacing = Math.max(1.6, Math.min(6.5, room / Math.sqrt(fullest)));
  const radius = 0.72 * spacing;
  const clamp = (value, extent) => Math.max(radius + 2, Math.min(extent - radius - 2, value));
  return cells.flatMap((inCell) => {
    const reach = spacing * Math.sqrt(inCell.length);
    // A crowded cell at the edge moves inwards as a whole.
    const middle = (position, size, extent) => Math.max(reach + 4, Math.min(extent - reach - 4, (position + 0.5) * size));
    return inCell.map((point, order) => {
      const distance = inCell.length === 1 ? 0 : spacing * Math.sqrt(order + 0.5);
      const angle = order * SEED_ANGLE + point.x + 2 * point.y;
      const x = clamp(middle(point.x, cell.width, width) + distance * Math.cos(angle), width);
      const y = clamp(middle(point.y, cell.height, height) + distance * Math.sin(angle), height);
      return { point, x, y, radius };
    });
  });
}

/** The middle of the densest crowd among `dots`; their plain mean could lie between two regions. */
export function densestSpot(dots, reach) {
  const around = (spot) => dots.filter((dot) => Math.hypot(dot.x - spot.x, dot.y - spot.y) <= reach);
  const stride = Math.ceil(dots.length / 100);
  const crowds = dots.filter((_, position) => position % stride === 0).map(around);
  const crowd = crowds.reduce((best, each) => (each.length > best.length ? each : best));
  const mean = (axis) => crowd.reduce((sum, dot) => sum + dot[axis], 0) / crowd.length;
  return { x: mean("x"), y: mean("y") };
}

function boxesTouch(a, b) {
  return a.x < b.x + b.width + 2 && b.x < a.x + a.width + 2 && a.y < b.y + b.height + 2 && b.y < a.y + a.height + 2;
}

/** A box of `size` near `spot` that touches no `taken` box and hides few dots, or null. */
export function placeLabel(size, spot, taken, dots, bounds) {
  let best = null;
  for (const across of [0, -0.3, 0.3, -0.6, 0.6]) {
    for (const down of [0, -0.6, 0.6, -1.1, 1.1, -1.6, 1.6, -2.2, 2.2]) {
      const x = Math.max(3, Math.min(bounds.width - size.width - 3, spot.x + (across - 0.5) * size.width));
      const y = Math.max(3, Math.min(bounds.height - size.height - 3, spot.y + (down - 0.5) * size.height));
      const box = { x, y, ...size };
      if (taken.some((other) => boxesTouch(box, other))) continue;
      const hidden = dots.filter((dot) => boxesTouch(box, { x: dot.x, y: dot.y, width: 0, height: 0 })).length;
      const strayed = Math.hypot(x + size.width / 2 - spot.x, y + size.height / 2 - spot.y) / size.height;
      const cost = (300 * hidden) / Math.max(300, dots.length) + 2.5 * strayed;
      if (!best || cost < best.cost) best = { ...box, cost };
    }
  }
  return best;
}
