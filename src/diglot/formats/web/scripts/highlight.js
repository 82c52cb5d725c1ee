// Marks the segment and the words at the playback position, and scrolls them into view.
import { selectElement } from "dom";
import { addPositionListener, getPosition } from "player";

const TOLERANCE_SECONDS = 0.001; // browsers round the media position
const MANUAL_SCROLL_TIMEOUT_MS = 4000;
const container = selectElement("#transcript");
let segments = [];
let markedWords = [];
let lastManualScrollMs = -Infinity;

export const getCurrentRow = () => selectElement(".current", container);

function scrollIntoView(element, isSeek) {
  const { top, bottom } = element.getBoundingClientRect();
  const minTop = Math.max(0, selectElement("#player").getBoundingClientRect().bottom);
  if (top >= minTop && bottom <= innerHeight - 48) return;
  const isInstant = isSeek || matchMedia("(prefers-reduced-motion)").matches;
  const targetTop = (selectElement("#player").offsetHeight * 2 + innerHeight) / 3;
  scrollBy({ top: top - targetTop, behavior: isInstant ? "instant" : "smooth" });
}

/** Update the marks. Return the element to keep in view, and whether it changed. */
function updateMarks(position) {
  const time = position + TOLERANCE_SECONDS;
  const isActive = ({ start, end }) => start <= time && time < end;
  const row =
    container.children[
      Math.max(
        0,
        segments.findLastIndex(({ start }) => start <= time),
      )
    ];
  // Segments of different speakers or channels may overlap.
  const words = segments.flatMap((segment, index) => {
    if (!isActive(segment)) return [];
    const wordIndex = segment.words.findLastIndex(({ start }) => start <= time);
    return container.children[index].querySelectorAll(".word")[wordIndex] ?? [];
  });
  const previousRow = getCurrentRow();
  const hasChanged = row !== previousRow || words.at(-1) !== markedWords.at(-1);
  previousRow?.classList.toggle("current", row === previousRow);
  row?.classList.add("current");
  for (const word of markedWords) word.classList.toggle("playing", words.includes(word));
  for (const word of words) word.classList.add("playing");
  markedWords = words;
  return { element: words.at(-1) ?? row, hasChanged };
}

export function setHighlightTargets(renderedSegments) {
  segments = renderedSegments;
  updateMarks(getPosition());
}

addPositionListener((position, isSeek) => {
  const { element, hasChanged } = updateMarks(position);
  const isUserBusy =
    performance.now() - lastManualScrollMs < MANUAL_SCROLL_TIMEOUT_MS || selectElement(".editor");
  if (element && (isSeek || (hasChanged && position > 0 && !isUserBusy)))
    scrollIntoView(element, isSeek);
});
for (const type of ["wheel", "touchmove"]) {
  addEventListener(type, () => (lastManualScrollMs = performance.now()), { passive: true });
}
