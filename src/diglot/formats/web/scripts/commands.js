// Navigation commands, and their keyboard shortcuts and buttons.
import { selectElement } from "dom";
import { getCurrentRow } from "highlight";
import { formatCount, formatTime } from "labels";
import { announceMessage } from "messages";
import { getPosition, seekTo, togglePlayback } from "player";

const SEEK_STEP_SECONDS = 5;
const TOLERANCE_SECONDS = 0.002;
const REPLAY_WINDOW_SECONDS = 0.4; // lets repeated "previous" commands pass a target during playback
const targetTimes = { segment: [], switch: [], "low-confidence": [] };

/** Seek to the next (`direction` 1) or previous (-1) target, wrapping around at either end. */
function seekToTarget(target, direction) {
  const times = targetTimes[target];
  const position = getPosition();
  const margin = times.includes(position) ? TOLERANCE_SECONDS : REPLAY_WINDOW_SECONDS;
  const time =
    direction > 0
      ? (times.find((start) => start > position + TOLERANCE_SECONDS) ?? times[0])
      : (times.findLast((start) => start < position - margin) ?? times.at(-1));
  if (time === undefined) return;
  seekTo(time);
  announceMessage(`${formatTime(time)} ${selectElement(".word.playing")?.textContent ?? ""}`);
}

const clickInCurrentRow = (selector) => getCurrentRow()?.querySelector(selector)?.click();

const COMMANDS = {
  "toggle-playback": { key: " ", run: togglePlayback },
  "seek-backward": { key: "ArrowLeft", run: () => seekTo(getPosition() - SEEK_STEP_SECONDS) },
  "seek-forward": { key: "ArrowRight", run: () => seekTo(getPosition() + SEEK_STEP_SECONDS) },
  "next-segment": { key: "j", run: () => seekToTarget("segment", 1) },
  "previous-segment": { key: "k", run: () => seekToTarget("segment", -1) },
  "next-switch": { key: "s", run: () => seekToTarget("switch", 1) },
  "previous-switch": { key: "S", run: () => seekToTarget("switch", -1) },
  "next-low-confidence": { key: "d", run: () => seekToTarget("low-confidence", 1) },
  "previous-low-confidence": { key: "D", run: () => seekToTarget("low-confidence", -1) },
  "edit-segment": { key: "e", run: () => clickInCurrentRow(".edit") },
  "rename-speaker": { key: "r", run: () => clickInCurrentRow(".speaker") },
  "toggle-shortcuts": { key: "?", run: () => selectElement("#shortcuts").togglePopover() },
};

function updateStepper(target, times, ...nouns) {
  targetTimes[target] = times;
  const stepper = selectElement(`#${target}-stepper`);
  selectElement("span", stepper).textContent = formatCount(times.length, ...nouns);
  for (const button of stepper.querySelectorAll("button")) button.disabled = !times.length;
}

export function updateCommandTargets(annotation) {
  targetTimes.segment = annotation.segments.map(({ start }) => start);
  updateStepper("switch", annotation.getSwitchTimes(), "switch", "switches");
  updateStepper("low-confidence", annotation.getLowConfidenceTimes(), "doubtful", "doubtful");
  selectElement("#low-confidence-stepper").hidden = !annotation.hasWords;
}

for (const button of document.querySelectorAll("[data-command]")) {
  button.onclick = COMMANDS[button.dataset.command].run;
}

// Space activates a button only if the keyboard focused it; after a click it controls playback.
let isPointerFocus = false;
addEventListener("pointerdown", () => (isPointerFocus = true));

addEventListener("keydown", (event) => {
  if (event.key === "Tab") isPointerFocus = false;
  const isModified = event.ctrlKey || event.metaKey || event.altKey;
  if (
    isModified ||
    selectElement("#viewer").hidden ||
    event.target.closest("input, textarea, select, .editor")
  )
    return;
  const isControl = event.target.closest("button, summary") && !event.target.closest(".segment");
  if (event.key === " " && isControl && !isPointerFocus) return;
  // Letters depend on Shift alone, so that Caps Lock does not reverse the direction.
  const letter = event.shiftKey ? event.key.toUpperCase() : event.key.toLowerCase();
  const key = event.key.length === 1 ? letter : event.key;
  const command = Object.values(COMMANDS).find((candidate) => candidate.key === key);
  if (!command) return;
  event.preventDefault();
  command.run();
});
