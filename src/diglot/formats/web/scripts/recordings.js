// The state of the served page: all recordings, and which one is selected.
//
// A recording's status is "recording", "queued", "running", "failed", "canceled" or "done".
// It holds its `file` until it is done, and then its `result` and `audio`.
import { getCorrectionsKey } from "annotation";
import { deleteBlocks, deleteRecording, readRecordings, writeRecording } from "database";
import { loadSetting, saveSetting } from "settings";

export const recordings = await readRecordings();
const listeners = [];
let selectedId = loadSetting("selection");

export const addChangeListener = (listener) => listeners.push(listener);
export const getSelectedRecording = () =>
  recordings.find(({ id }) => id === selectedId) ?? recordings.at(-1);

export function notifyListeners() {
  for (const listener of listeners) listener();
}

export function selectRecording({ id }) {
  saveSetting("selection", (selectedId = id));
  notifyListeners();
}

/**
 * Apply `changes`, and persist them unless `recording` was removed. Resolves to null if the write
 * failed.
 */
export function updateRecording(recording, changes) {
  const { task, ...persistent } = Object.assign(recording, changes);
  notifyListeners();
  return recordings.includes(recording) ? writeRecording(persistent) : true;
}

/** Update the progress of the running task, which is not persisted. */
export function updateTask(recording, changes) {
  Object.assign(recording.task, changes);
  notifyListeners();
}

export function addRecording(fields) {
  // IDs are timestamps, so that IndexedDB returns recordings in order of creation.
  const recording = { id: Math.max(Date.now(), (recordings.at(-1)?.id ?? 0) + 1), ...fields };
  recordings.push(recording);
  updateRecording(recording, {});
  return recording;
}

export function removeRecording(recording) {
  recordings.splice(recordings.indexOf(recording), 1);
  recording.task?.cancel();
  saveSetting(getCorrectionsKey(recording.id), null);
  deleteRecording(recording.id);
  deleteBlocks(recording.id);
  notifyListeners();
}
