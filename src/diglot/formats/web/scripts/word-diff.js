// Approximate word times for a corrected sentence, for display. Exports are realigned in Python.
const HAN = /\p{Script=Han}/u;
const TOKEN = /\p{Script=Han}\p{P}*|[^\s\p{Script=Han}]+/gu;

const splitTokens = (text) => text.match(TOKEN) ?? [];
const normalizeToken = (text) => text.toLowerCase().replace(/\p{P}/gu, "");

/** Return copies of `items` that divide the interval from `start` to `end` evenly. */
function distributeTimes(items, start, end) {
  const step = (end - start) / items.length;
  return items.map((item, index) => ({
    ...item,
    start: start + index * step,
    end: start + (index + 1) * step,
  }));
}

/** Return the index pairs of a longest common subsequence of two lists. */
function findCommonIndices(first, second) {
  const lengths = Array.from(
    { length: first.length + 1 },
    () => new Uint32Array(second.length + 1),
  );
  for (let i = first.length - 1; i >= 0; i--) {
    for (let j = second.length - 1; j >= 0; j--) {
      lengths[i][j] =
        first[i] === second[j]
          ? lengths[i + 1][j + 1] + 1
          : Math.max(lengths[i + 1][j], lengths[i][j + 1]);
    }
  }
  const pairs = [];
  for (let i = 0, j = 0; i < first.length && j < second.length;) {
    if (first[i] === second[j]) pairs.push([i++, j++]);
    else if (lengths[i + 1][j] >= lengths[i][j + 1]) i++;
    else j++;
  }
  return pairs;
}

function inferLanguage(text, segmentLanguage) {
  if (segmentLanguage !== "zh" && segmentLanguage !== "en") return segmentLanguage;
  if (HAN.test(text)) return "zh";
  return /\p{Script=Latin}/u.test(text) ? "en" : segmentLanguage;
}

/** Return timed words for `text`. Tokens that `segment` already has keep their times. */
export function alignCorrection(segment, text) {
  const original = segment.words.flatMap((word) =>
    distributeTimes(
      splitTokens(word.text).map((token) => ({ ...word, text: token })),
      word.start,
      word.end,
    ),
  );
  const corrected = splitTokens(text).map((token) => ({
    text: token,
    language: inferLanguage(token, segment.language),
    confidence: 1,
  }));
  const getKeys = (words) => words.map((word) => normalizeToken(word.text));
  const pairs = findCommonIndices(getKeys(original), getKeys(corrected));
  const words = [];
  for (const [originalIndex, index] of [...pairs, [original.length, corrected.length]]) {
    const match = original[originalIndex];
    const gapStart = words.at(-1)?.end ?? segment.start;
    words.push(
      ...distributeTimes(
        corrected.slice(words.length, index),
        gapStart,
        match?.start ?? segment.end,
      ),
    );
    if (match) words.push({ ...match, text: corrected[index].text, confidence: 1 });
  }
  return words;
}
