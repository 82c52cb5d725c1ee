// Display names and colors of languages and speakers, and time formatting.
import { config } from "config";

// OKLCH hues. A language has the same color in every recording.
const LANGUAGE_HUES = { zh: 255, en: 50, yue: 150, nan: 325, wuu: 195, hak: 105, ja: 10, ko: 295 };
const SPEAKER_HUES = [305, 190, 90, 15, 225, 135, 340, 270];
const LANGUAGE_CHROMA = 0.15;
const SPEAKER_CHROMA = 0.08; // muted, so that speakers are not mistaken for languages
const displayNames = new Intl.DisplayNames("en", { type: "language" });

export function getLanguageName(code) {
  if (Object.hasOwn(config.languageNames, code)) return config.languageNames[code];
  try {
    return displayNames.of(code);
  } catch {
    return code; // a tier label that is not a BCP 47 tag
  }
}

function setColor(element, hue, chroma = LANGUAGE_CHROMA) {
  element.style.setProperty("--hue", hue);
  element.style.setProperty("--chroma", chroma);
  return element;
}

export function setLanguageColor(element, code) {
  if (code === "und") return setColor(element, 0, 0);
  // Other languages hash into two hue ranges that exclude those of Mandarin and English.
  const hash = [...code].reduce((sum, letter) => (sum * 53 + letter.codePointAt(0)) % 191, 0);
  return setColor(element, LANGUAGE_HUES[code] ?? hash + (hash < 115 ? 95 : 185));
}

export const setSpeakerColor = (element, speakerIndex) =>
  setColor(element, SPEAKER_HUES[speakerIndex % SPEAKER_HUES.length], SPEAKER_CHROMA);

/** Format `seconds` as m:ss or h:mm:ss. */
export function formatTime(seconds) {
  const padNumber = (value) => String(Math.floor(value)).padStart(2, "0");
  const minutes = Math.floor(seconds / 60);
  const prefix = minutes < 60 ? minutes : `${Math.floor(minutes / 60)}:${padNumber(minutes % 60)}`;
  return `${prefix}:${padNumber(seconds % 60)}`;
}

export const formatPercent = (fraction) => `${Math.floor(100 * fraction + 1e-6)}%`;

export const formatCount = (count, singular, plural = `${singular}s`) =>
  `${count} ${count === 1 ? singular : plural}`;
