// The other spellings under which an index may hold what was typed.

const ENDINGS = "ation ization ating ing ed es er ity ment ness ive able ally ance ence ical ous".split(" ");
const SHORTEST_STEM = 3;

/**
 * Whole words that begin with `prefix`. An index that stems holds "installation" as "instal", which
 * neither `install*` nor `installa*` begins; but a whole word is stemmed alike and finds it.
 */
export function completions(prefix) {
  const typed = prefix.toLowerCase();
  const completed = ENDINGS.flatMap((ending) =>
    Array.from(ending, (_, length) => length)
      .filter((length) => length > 0 && typed.length - length >= SHORTEST_STEM)
      .filter((length) => typed.endsWith(ending.slice(0, length)))
      .map((length) => typed + ending.slice(length)),
  );
  return [...new Set([typed, ...completed])];
}

/** Analysers keep the straight and the curly apostrophe apart, and documents have both. */
export function apostropheForms(text) {
  return [...new Set(["'", "’"].map((apostrophe) => text.replace(/['’]/g, apostrophe)))];
}

/** How many letters must be added, dropped, changed or swapped to turn one word into the other. */
export function editDistance([...from], [...to]) {
  const rows = [Array.from({ length: to.length + 1 }, (_, column) => column)];
  from.forEach((letter, row) => {
    const [above, next] = [rows[row], [row + 1]];
    to.forEach((other, column) => {
      const swapped = letter === to[column - 1] && other === from[row - 1];
      const changed = swapped ? rows[row - 1][column - 1] + 1 : above[column] + (letter !== other);
      next.push(Math.min(changed, above[column + 1] + 1, next[column] + 1));
    });
    rows.push(next);
  });
  return rows.at(-1).at(-1);
}
