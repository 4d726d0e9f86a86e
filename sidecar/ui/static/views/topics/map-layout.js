// Where the map's dots and labels go, in pixels.

const MOST_DOTS = 2000;
const SEED_ANGLE = Math.PI * (3 - Math.sqrt(5));
const SPREADING_ROUNDS = 25;

/** The grid with its long side along the pane's, which keeps its cells nearly square. */
export function orientedGrid({ u_matrix: rows, width, height }, pane) {
  if (width > height === pane.width > pane.height) return { rows, cellOf: ({ x, y }) => [x, y] };
  return { rows: rows[0].map((_, x) => rows.map((row) => row[x])), cellOf: ({ x, y }) => [y, x] };
}

/** Hits scatter inside their cell, and a crowd spills over its edge. Of very many, an even sample is drawn. */
export function placeDots(points, grid, pane) {
  const stride = Math.ceil(points.length / MOST_DOTS);
  const drawn = points.filter((_, rank) => rank % stride === 0);
  const radius = Math.max(2.4, Math.min(6, 0.125 * Math.sqrt((pane.width * pane.height) / drawn.length)));
  const dots = drawn.map((point, rank) => {
    const [column, row] = grid.cellOf(point);
    const away = 0.42 * Math.sqrt((rank * Math.SQRT2) % 1);
    const x = ((column + 0.5 + away * Math.cos(rank * SEED_ANGLE)) * pane.width) / grid.rows[0].length;
    const y = ((row + 0.5 + away * Math.sin(rank * SEED_ANGLE)) * pane.height) / grid.rows.length;
    return { point, x, y, radius };
  });
  for (let round = 0; round < SPREADING_ROUNDS; round++) spread(dots, 2 * radius + 1, pane);
  return dots;
}

/** Pushes apart the dots that are closer than `gap`, and keeps all inside the pane. */
function spread(dots, gap, pane) {
  dots.sort((a, b) => a.x - b.x);
  dots.forEach((dot, position) => {
    for (let next = position + 1; next < dots.length && dots[next].x - dot.x < gap; next++) {
      const other = dots[next];
      const across = other.x - dot.x,
        down = other.y - dot.y;
      const distance = Math.sqrt(across * across + down * down) || 1;
      if (distance >= gap) continue;
      const push = (gap - distance) / distance / 2;
      dot.x -= across * push;
      dot.y -= down * push;
      other.x += across * push;
      other.y += down * push;
    }
    dot.x = Math.max(gap, Math.min(pane.width - gap, dot.x));
    dot.y = Math.max(gap, Math.min(pane.height - gap, dot.y));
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
  return (
    a.x < b.x + b.width + 2 && b.x < a.x + a.width + 2 && a.y < b.y + b.height + 2 && b.y < a.y + a.height + 2
  );
}

function hides(box, { x, y, radius }) {
  return (
    Math.abs(x - box.x - box.width / 2) < box.width / 2 + radius &&
    Math.abs(y - box.y - box.height / 2) < box.height / 2 + radius
  );
}

/** A box of `size` near `spot` that touches no `taken` box and hides few dots, or null. */
export function placeLabel(size, spot, taken, dots, bounds) {
  let best = null;
  for (const across of [0, -0.2, 0.2, -0.45, 0.45, -0.7, 0.7]) {
    for (const down of [0, -0.5, 0.5, -0.8, 0.8, -1.1, 1.1, -1.5, 1.5, -2.1, 2.1]) {
      const x = Math.max(3, Math.min(bounds.width - size.width - 3, spot.x + (across - 0.5) * size.width));
      const y = Math.max(3, Math.min(bounds.height - size.height - 3, spot.y + (down - 0.5) * size.height));
      const box = { x, y, ...size };
      if (taken.some((other) => boxesTouch(box, other))) continue;
      const hidden = dots.filter((dot) => hides(box, dot)).length;
      const strayed = Math.hypot(x + size.width / 2 - spot.x, y + size.height / 2 - spot.y) / size.height;
      const cost = (200 * hidden) / Math.max(100, dots.length) + 2.5 * strayed;
      if (!best || cost < best.cost) best = { ...box, cost };
    }
  }
  return best;
}
