// Differences between texts, by line. JupyterLab shares no library for them.

// Past this many pairs of lines, all that differs is one hunk.
const MAX_PAIRS = 1 << 22;

/** @typedef {{start: number, end: number, lines: string[]}} Hunk The old lines from start to end become lines. */

/**
 * Ends every line, the last too, with a line break, so that adding a line changes no other.
 * @param {string} text
 */
export const linesOf = (text) => text.split('\n').map((line) => `${line}\n`);

/**
 * @param {ArrayLike<string>} a
 * @param {ArrayLike<string>} b
 * @returns {[number, number]} how many items they share at the start, and of the rest at the end
 */
export function sharedEnds(a, b) {
  const shorter = Math.min(a.length, b.length);
  let head = 0;
  let tail = 0;
  while (head < shorter && a[head] === b[head]) head++;
  while (head + tail < shorter && a[a.length - 1 - tail] === b[b.length - 1 - tail]) tail++;
  return [head, tail];
}

/**
 * @param {string[]} before
 * @param {string[]} after
 * @returns {Hunk[]} in order
 */
export function hunksOf(before, after) {
  const [head, tail] = sharedEnds(before, after);
  const a = before.slice(head, before.length - tail);
  const b = after.slice(head, after.length - tail);
  if (a.length * b.length > MAX_PAIRS) return [{ start: head, end: head + a.length, lines: b }];
  // common[i][j] is the length of the longest common subsequence of a from i and b from j.
  const common = Array.from({ length: a.length + 1 }, () => new Uint16Array(b.length + 1));
  for (let i = a.length - 1; i >= 0; i--) {
    for (let j = b.length - 1; j >= 0; j--) common[i][j] = a[i] === b[j] ? common[i + 1][j + 1] + 1 : Math.max(common[i + 1][j], common[i][j + 1]);
  }
  /** @type {Hunk[]} */
  const hunks = [];
  for (let i = 0, j = 0; i < a.length || j < b.length; ) {
    if (a[i] === b[j]) {
      i++;
      j++;
      continue;
    }
    if (hunks.at(-1)?.end !== head + i) hunks.push({ start: head + i, end: head + i, lines: [] });
    const hunk = hunks[hunks.length - 1];
    if (j === b.length || (i < a.length && common[i + 1][j] >= common[i][j + 1])) hunk.end = head + ++i;
    else hunk.lines.push(b[j++]);
  }
  return hunks;
}

/**
 * Takes a change from before to after out of a text that has been edited since.
 * @param {string} now
 * @param {string} before
 * @param {string} after
 * @returns {string | null} null if the later edits touch the same lines
 */
export function revert(now, before, after) {
  if (now === before) return now;
  const lines = linesOf(after);
  const back = hunksOf(lines, linesOf(before));
  const since = hunksOf(lines, linesOf(now));
  if (back.some((x) => since.some((y) => x.start < y.end && y.start < x.end))) return null;
  for (const hunk of [...back, ...since].sort((x, y) => y.start - x.start || y.end - x.end)) lines.splice(hunk.start, hunk.end - hunk.start, ...hunk.lines);
  return lines.join('').slice(0, -1);
}
