// The timeline: one lane of languages per channel, one lane of speakers, and a time axis.
import { createElement, selectElement, setChildren } from "dom";
import { formatTime, getLanguageName, setLanguageColor, setSpeakerColor } from "labels";
import { addPositionListener, seekTo } from "player";

const TICK_STEPS_SECONDS = [
  1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 36_000, 180_000,
];
const MIN_TICK_SPACING_PIXELS = 64;
const timeline = selectElement("#timeline");
let duration = 0;

const toPercentage = (seconds) => `${(100 * seconds) / (duration || 1)}%`;

function createInterval({ start, end }, label) {
  const element = createElement("span", {
    title: `${label}, ${formatTime(start)}–${formatTime(end)}`,
  });
  Object.assign(element.style, { left: toPercentage(start), width: toPercentage(end - start) });
  return element;
}

function createLane(className, intervals) {
  const lane = createElement("div", { className: `lane ${className}` });
  setChildren(lane, intervals);
  return lane;
}

function renderTicks() {
  const minStep = (duration * MIN_TICK_SPACING_PIXELS) / timeline.clientWidth;
  const step = TICK_STEPS_SECONDS.find((seconds) => seconds >= minStep) ?? duration;
  const ticks = Array.from({ length: Math.ceil((duration - minStep / 2) / step) }, (_, index) => {
    const tick = createElement("span", {}, formatTime(index * step));
    tick.style.left = toPercentage(index * step);
    return tick;
  });
  setChildren(selectElement("#ticks"), ticks);
}

export function renderTimeline(annotation) {
  const { result, speakers, segments } = annotation;
  timeline.ariaValueMax = duration = result.duration;
  const channels = Object.values(
    Object.groupBy(annotation.getLanguageIntervals(), (item) => item.channel ?? 0),
  );
  const createLanguageInterval = (item) =>
    setLanguageColor(createInterval(item, getLanguageName(item.language)), item.language);
  const createSpeakerInterval = (turn) =>
    setSpeakerColor(
      createInterval(turn, annotation.getSpeakerName(turn.speaker)),
      speakers.indexOf(turn.speaker),
    );
  const lanes = (channels.length ? channels : [[]]).map((items) =>
    createLane("languages", items.map(createLanguageInterval)),
  );
  const turns = (result.turns ?? segments).filter((turn) => turn.speaker);
  if (turns.length) lanes.push(createLane("speakers", turns.map(createSpeakerInterval)));
  setChildren(selectElement("#lanes"), lanes);
  renderTicks();
}

function seekToPointer(event) {
  const { left, width } = timeline.getBoundingClientRect();
  seekTo((duration * (event.clientX - left)) / width);
}

timeline.onpointerdown = (event) => {
  timeline.setPointerCapture(event.pointerId);
  seekToPointer(event);
};
timeline.onpointermove = (event) =>
  timeline.hasPointerCapture(event.pointerId) && seekToPointer(event);
timeline.onkeydown = (event) => {
  if (event.key !== "Home" && event.key !== "End") return;
  event.preventDefault();
  seekTo(event.key === "Home" ? 0 : duration);
};
new ResizeObserver(renderTicks).observe(timeline);
addPositionListener((position) => {
  selectElement("#playhead").style.left = toPercentage(position);
  timeline.ariaValueNow = Math.floor(position);
  timeline.ariaValueText = formatTime(position);
});
