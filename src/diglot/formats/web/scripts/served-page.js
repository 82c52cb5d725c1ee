// Entry point of the page that `diglot serve` serves.
import { checkAccess, convertResult } from "api";
import { addApiKeyListener } from "api-key";
import { selectElement, setText } from "dom";
import { renderJob } from "job-view";
import { hideError, showError } from "messages";
import { enqueueFiles, processQueue, retryRecording } from "queue";
import { recoverCaptures, startRecording } from "recorder";
import { renderRecordingList } from "recording-list";
import { addChangeListener, getSelectedRecording, recordings } from "recordings";
import { closeViewer, openViewer } from "viewer";

const fileInput = selectElement("#file-input");
const recordButton = selectElement("#record");
let viewedRecording = null;

function renderPage() {
  const selection = getSelectedRecording();
  const finished = selection?.status === "done" ? selection : null;
  const stopCapture = recordings.find(({ task }) => task?.stop)?.task.stop;
  document.title = selection ? `${selection.name} – diglot` : "diglot";
  selectElement("#welcome").hidden = Boolean(selection);
  recordButton.classList.toggle("recording", Boolean(stopCapture));
  recordButton.onclick = stopCapture ?? startRecording;
  setText(selectElement("span", recordButton), stopCapture ? "Stop" : "Record");
  renderRecordingList();
  renderJob(finished ? null : selection);
  if (finished === viewedRecording) return;
  viewedRecording = finished;
  if (finished) openViewer(finished, (json, format) => convertResult(json, finished.audio, format));
  else closeViewer();
  scrollTo(0, 0);
}

selectElement("#add-files").onclick = selectElement("#welcome").onclick = () => fileInput.click();
fileInput.onchange = () => {
  enqueueFiles(fileInput.files);
  fileInput.value = ""; // so that selecting the same file again fires the event
};

for (const type of ["dragover", "dragleave", "drop"]) {
  addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dragging", type === "dragover");
    if (type === "drop") enqueueFiles(event.dataTransfer.files);
  });
}

addApiKeyListener(async () => {
  hideError();
  try {
    await checkAccess();
    recordings.filter(({ status }) => status === "failed").forEach(retryRecording);
  } catch (error) {
    showError(error.message);
  }
});
addChangeListener(renderPage);
renderPage();
recoverCaptures();
processQueue();
checkAccess().catch(() => {}); // shows the key form if the server requires a key
