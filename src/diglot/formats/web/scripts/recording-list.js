// The sidebar's list of recordings.
import { cloneTemplate, selectElement, setText } from "dom";
import { formatTime, getLanguageName } from "labels";
import { getSelectedRecording, recordings, removeRecording, selectRecording } from "recordings";

const STATUS_LABELS = {
  queued: "Queued",
  failed: "Failed",
  canceled: "Canceled",
  recording: "Recording in another tab",
};
const list = selectElement("#recordings");
const rows = new Map();

export function formatStatus({ status, task, result }) {
  return (
    task?.label ??
    STATUS_LABELS[status] ??
    `${formatTime(result.duration)} · ${getLanguageName(result.language)}`
  );
}

/** Show the progress of `task` in a progress element, as indeterminate if it is unknown. */
export function renderProgress(element, task) {
  element.hidden = !task || Boolean(task.stop);
  if (task?.progress === undefined) element.removeAttribute("value");
  else element.value = task.progress;
}

function createRow(recording) {
  const row = cloneTemplate("#recording-template");
  const deleteButton = selectElement(".delete", row);
  selectElement("strong", row).textContent = selectElement(".select", row).title = recording.name;
  selectElement(".select", row).onclick = () => selectRecording(recording);
  deleteButton.ariaLabel = deleteButton.title = `Delete ${recording.name}`;
  deleteButton.onclick = () => {
    if (!confirm(`Delete “${recording.name}” and its corrections from this browser?`)) return;
    removeRecording(recording);
    selectElement("#add-files").focus();
  };
  list.prepend(row);
  return row;
}

export function renderRecordingList() {
  for (const [recording, row] of rows) {
    if (!recordings.includes(recording) && rows.delete(recording)) row.remove();
  }
  for (const recording of recordings) {
    if (!rows.has(recording)) rows.set(recording, createRow(recording));
    const row = rows.get(recording);
    row.dataset.status = recording.status;
    selectElement(".select", row).ariaCurrent = recording === getSelectedRecording();
    setText(selectElement("small", row), formatStatus(recording));
    renderProgress(selectElement("progress", row), recording.task);
  }
}
