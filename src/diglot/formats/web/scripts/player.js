// Playback and the current position. Without audio the position can still be moved.
import { selectElement } from "dom";
import { formatTime } from "labels";
import { showError } from "messages";

const audio = selectElement("audio");
const playButton = selectElement("#play");
const rateSelect = selectElement("#playback-rate");
const listeners = [];
let position = 0;
let duration = 0;
let animationFrameId;

export const getPosition = () => position;
const hasAudio = () => audio.hasAttribute("src");

/** Call `listener(position, isSeek)` whenever the position changes. */
export const addPositionListener = (listener) => listeners.push(listener);

function setPosition(seconds, isSeek) {
  position = seconds;
  selectElement("#clock").textContent = `${formatTime(position)} / ${formatTime(duration)}`;
  for (const listener of listeners) listener(position, isSeek);
}

/** Load the Blob `source`, or unload the audio if it is null. */
export function loadAudio(source, durationSeconds = 0) {
  URL.revokeObjectURL(audio.src);
  if (source) audio.src = URL.createObjectURL(source);
  else audio.removeAttribute("src");
  audio.load();
  duration = durationSeconds;
  playButton.disabled = rateSelect.disabled = !source;
  setPosition(0, false);
}

export function seekTo(seconds) {
  const clamped = Math.max(0, Math.min(seconds, duration));
  if (hasAudio()) audio.currentTime = clamped;
  setPosition(clamped, true);
}

export function startPlayback() {
  // A pause rejects the promise; decoding failures raise the error event below.
  if (hasAudio()) audio.play().catch(() => {});
}

export const pausePlayback = () => audio.pause();
export const togglePlayback = () => (audio.paused ? startPlayback() : pausePlayback());

function trackPlayback() {
  cancelAnimationFrame(animationFrameId);
  playButton.ariaLabel = audio.paused ? "Play" : "Pause";
  if (audio.paused) return;
  setPosition(audio.currentTime, false);
  animationFrameId = requestAnimationFrame(trackPlayback);
}

for (const type of ["play", "pause", "emptied"]) audio.addEventListener(type, trackPlayback);
audio.onerror = () => showError("This browser could not play the audio.", () => audio.load());
rateSelect.onchange = () =>
  (audio.defaultPlaybackRate = audio.playbackRate = Number(rateSelect.value));
