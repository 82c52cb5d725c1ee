// Transcribes queued files, one at a time.
import { transcribeFile } from "api";
import { formatPercent } from "labels";
import { announceMessage } from "messages";
import { getOptions } from "options";
import { addRecording, recordings, selectRecording, updateRecording, updateTask } from "recordings";

let isRunning = false;

async function transcribeRecording(recording) {
  const controller = new AbortController();
  const task = { label: "Uploading", captions: [], cancel: () => controller.abort() };
  Object.assign(recording, { status: "running", task }); // stored as "queued", to resume after a reload
  const setProgress = (label, progress) =>
    updateTask(recording, {
      label: progress === undefined ? label : `${label}, ${formatPercent(progress)}`,
      progress,
    });
  setProgress("Uploading");
  try {
    const output = await transcribeFile(recording.file, recording.options, {
      signal: controller.signal,
      onUpload: (fraction) =>
        fraction < 1 ? setProgress("Uploading", fraction) : setProgress("Transcribing"),
      onDelta({ delta, end, duration }) {
        task.captions.push(delta);
        setProgress("Transcribing", duration ? Math.min(end / duration, 0.99) : undefined);
      },
    });
    updateRecording(recording, { ...output, status: "done", file: null, task: null });
    announceMessage(`${recording.name} is transcribed.`);
  } catch (error) {
    const outcome = controller.signal.aborted
      ? { status: "canceled" }
      : { status: "failed", error: error.message };
    updateRecording(recording, { ...outcome, task: null });
  }
}

export async function processQueue() {
  if (isRunning) return;
  isRunning = true;
  for (let recording; (recording = recordings.find(({ status }) => status === "queued"));) {
    await transcribeRecording(recording);
  }
  isRunning = false;
}

export function enqueueFiles(files) {
  const added = [...files].map((file) =>
    addRecording({ name: file.name, file, options: getOptions(), status: "queued" }),
  );
  if (added.length) selectRecording(added[0]);
  processQueue();
}

/** Queue `recording` again, with the current options. */
export function retryRecording(recording) {
  updateRecording(recording, { status: "queued", options: getOptions() });
  processQueue();
}

export function cancelRecording(recording) {
  if (recording.task) recording.task.cancel();
  else updateRecording(recording, { status: "canceled" });
}
