// A result with the user's corrections. The result is immutable; the corrections are persisted.
import { config } from "config";
import { loadSetting, saveSetting } from "settings";
import { alignCorrection } from "word-diff";

export const getCorrectionsKey = (id) => `corrections:${id}`;
const getTrackKey = ({ channel, speaker }) => JSON.stringify([channel, speaker]);
const compareStarts = (first, second) => first.start - second.start;

/** Return the segments of `result` with their words, which the JSON lists separately. */
function groupWords(result) {
  const segments = result.segments.map((segment) => ({ ...segment, words: [] }));
  const tracks = Map.groupBy(segments, getTrackKey);
  for (const [key, words] of Map.groupBy(result.words, getTrackKey)) {
    const track = tracks.get(key);
    let index = 0;
    for (const word of words) {
      while (track[index + 1]?.start <= (word.start + word.end) / 2) index++;
      track[index].words.push(word);
    }
  }
  return segments;
}

export class Annotation {
  #originalSegments;
  #corrections;

  constructor(id, result) {
    this.storageKey = getCorrectionsKey(id);
    this.result = result;
    this.hasWords = "words" in result;
    // A language segmentation has no words, so its spans are listed as segments.
    this.#originalSegments = this.hasWords
      ? groupWords(result)
      : result.spans.map((span) => ({ ...span, text: "", words: [] }));
    const labeled = [...(result.turns ?? []), ...this.#originalSegments].sort(compareStarts);
    this.speakers = [...new Set(labeled.flatMap((item) => item.speaker ?? []))];
    this.loadCorrections();
  }

  loadCorrections() {
    this.#corrections = loadSetting(this.storageKey) ?? { texts: {}, speakerNames: {} };
    this.segments = this.#originalSegments.map((_, index) => this.#buildSegment(index));
  }

  #buildSegment(index) {
    const segment = this.#originalSegments[index];
    const text = this.#corrections.texts[index];
    if (text === undefined) return segment;
    return { ...segment, text, words: alignCorrection(segment, text), isCorrected: true };
  }

  /** Replace the text of segment `index`. Null restores the original. */
  setText(index, text) {
    const normalized = text?.replace(/\s+/g, " ").trim();
    if (text === null || normalized === this.#originalSegments[index].text)
      delete this.#corrections.texts[index];
    else this.#corrections.texts[index] = normalized;
    this.segments[index] = this.#buildSegment(index);
    saveSetting(this.storageKey, this.#corrections);
  }

  getSpeakerName(speaker) {
    return this.#corrections.speakerNames[this.speakers.indexOf(speaker)] || speaker;
  }

  /** Rename `speaker`. An empty name restores the original. */
  setSpeakerName(speaker, name) {
    this.#corrections.speakerNames[this.speakers.indexOf(speaker)] = name.trim();
    saveSetting(this.storageKey, this.#corrections);
  }

  /** Return the language intervals. Words of corrected segments come last, to be drawn on top. */
  getLanguageIntervals() {
    const corrected = this.segments.filter((segment) => segment.isCorrected);
    const words = corrected.flatMap(({ words, channel }) =>
      words.map((word) => ({ ...word, channel })),
    );
    return [...this.result.spans, ...words];
  }

  /** Return the start time of the speech after each language switch. */
  getSwitchTimes() {
    const corrected = this.segments.filter((segment) => segment.isCorrected);
    const isStale = (time) => corrected.some(({ start, end }) => start < time && time < end);
    const findChanges = (items) =>
      items
        .filter((item, index) => index && item.language !== items[index - 1].language)
        .map(({ start }) => start);
    const tracks = [...Map.groupBy(this.result.spans, getTrackKey).values()];
    return [
      ...tracks.flatMap(findChanges).filter((time) => !isStale(time)),
      ...corrected.flatMap(({ words }) => findChanges(words)),
    ].sort((first, second) => first - second);
  }

  getLowConfidenceTimes() {
    const words = this.segments.flatMap((segment) => segment.words);
    return words
      .filter(isLowConfidence)
      .sort(compareStarts)
      .map(({ start }) => start);
  }

  /** Return the result as JSON, with corrected segment texts and speaker names. */
  exportJson() {
    const result = { ...this.result };
    if (Object.keys(this.#corrections.texts).length) {
      result.segments = result.segments.map((segment, index) => ({
        ...segment,
        text: this.segments[index].text,
      }));
    }
    const json = JSON.stringify(result, (key, value) =>
      key === "speaker" ? this.getSpeakerName(value) : value,
    );
    return new Blob([`${json}\n`], { type: "application/json" });
  }
}

export const isLowConfidence = (word) => word.confidence < config.lowConfidenceThreshold;
