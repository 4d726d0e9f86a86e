/**
 * Which topics are rising.
 *
 * @typedef {object} Timeline
 * @property {{from: string, to: string, total: number}[]} periods  in ISO 8601; `to` is the last instant
 * @property {Map<Topic, number[]>} counts  for each period
 */

const RECENT_SHARE_OF_PERIODS = 0.25;
const LEAST_GROWTH = 1.5;
// Among fifteen topics that only wander, one is this many standard errors up about once in twelve searches.
const LEAST_Z_SCORE = 2.5;
const FEWEST_RECENT_HITS = 3;

const sumOf = (numbers) => numbers.reduce((sum, number) => sum + number, 0);

/** The position of the first period that counts as recent. */
export function recentStart(periods) {
  return periods.length - Math.max(1, Math.round(periods.length * RECENT_SHARE_OF_PERIODS));
}

/**
 * A rising topic's share of the recent hits over its share of the earlier ones: Infinity for a new topic,
 * and 0 for one that is not rising. Shares are compared, so a busy month makes no topic rise.
 */
export function growthOf(counts, periods) {
  const start = recentStart(periods);
  const halves = (numbers) => [sumOf(numbers.slice(0, start)), sumOf(numbers.slice(start))];
  const [earlier, recent] = halves(counts);
  const [allEarlier, allRecent] = halves(periods.map((period) => period.total));
  const overall = (earlier + recent) / (allEarlier + allRecent);
  const error = Math.sqrt(overall * (1 - overall) * (1 / allEarlier + 1 / allRecent));
  const [before, now] = [earlier / allEarlier, recent / allRecent];
  const rises =
    recent >= FEWEST_RECENT_HITS && now >= LEAST_GROWTH * before && now - before >= LEAST_Z_SCORE * error;
  return rises ? now / before : 0;
}
