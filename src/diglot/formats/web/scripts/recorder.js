// Records from the microphone with live captions.
//
// Audio is stored as it arrives. If the connection is lost or the page is reloaded, the stored
// audio is transcribed as a file.
import { checkAccess } from "api";
import { encodeWav } from "binary";
import { deleteBlocks, readBlocks, readRecordings, writeBlock } from "database";
import { formatTime } from "labels";
import { hideError, showError } from "messages";
import { SAMPLE_RATE, openMicrophone } from "microphone";
import { getOptions } from "options";
import { processQueue } from "queue";
import { openRealtimeSession } from "realtime";
import {
  addRecording,
  notifyListeners,
  recordings,
  selectRecording,
  updateRecording,
  updateTask,
} from "recordings";

const LEVEL_RANGE_DB = 60;
const formatWarning = (cause) =>
  `Live captions stopped (${cause}), but recording continues. It will be transcribed when you stop.`;
const getLockName = ({ id }) => `diglot:recording:${id}`;
let isStarting = false;

/** Return the peak level of a block, from 0 to 1 on a decibel scale. */
function measureLevel(buffer) {
  const peak = new Int16Array(buffer).reduce(
    (maximum, sample) => Math.max(maximum, Math.abs(sample)),
    1,
  );
  return 1 + (20 * Math.log10(peak / 32768)) / LEVEL_RANGE_DB;
}

function createName() {
  const localTime = new Date(Date.now() - new Date().getTimezoneOffset() * 60_000).toISOString();
  return `${localTime.slice(0, 10)} ${localTime.slice(11, 19).replaceAll(":", ".")}.wav`;
}

/** Store `blocks` as the recording's audio: finished if there is a `result`, otherwise queued. */
async function storeCapture(recording, blocks, result, status = "queued") {
  const file = new File([encodeWav(blocks, SAMPLE_RATE)], recording.name);
  const changes = result
    ? { status: "done", audio: file, result: { ...result, audio: file.name } }
    : { status, file };
  if (await updateRecording(recording, { ...changes, task: null })) deleteBlocks(recording.id);
  processQueue();
}

async function captureRecording() {
  const { promise: stopRequest, resolve: stop } = Promise.withResolvers();
  const blocks = [];
  let sampleCount = 0;
  let isCanceled = false;
  let cause = "no connection to the server";

  await checkAccess();
  const closeMicrophone = await openMicrophone((block) => {
    writeBlock(recording.id, blocks.push(block), block);
    session.sendAudio(block);
    sampleCount += block.byteLength / 2;
    updateTask(recording, {
      label: `Recording, ${formatTime(sampleCount / SAMPLE_RATE)}`,
      level: measureLevel(block),
    });
  }, stop);

  const options = getOptions();
  const session = openRealtimeSession(options, {
    onPartial: (partial) => updateTask(recording, { partial }),
    onError: (message) => (cause = message),
    onFinal(text) {
      if (text) task.captions.push(text);
      updateTask(recording, { partial: "" });
    },
  });
  const task = { label: "Recording", captions: [], level: 0, stop };
  task.cancel = () => {
    isCanceled = true;
    session.cancel();
    stop();
  };
  const recording = addRecording({ name: createName(), options, status: "recording", task });
  selectRecording(recording);
  session.result.then(
    () => task.stop && updateTask(recording, { warning: formatWarning(cause), partial: "" }),
  );

  navigator.locks.request(getLockName(recording), async () => {
    await stopRequest;
    await closeMicrophone();
    updateTask(recording, { label: "Finishing", stop: null, level: undefined });
    session.finish();
    await storeCapture(recording, blocks, await session.result, isCanceled ? "canceled" : "queued");
  });
}

export async function startRecording() {
  if (isStarting) return;
  isStarting = true;
  hideError();
  await captureRecording().catch((error) => showError(error.message, startRecording));
  isStarting = false;
}

/** Queue the captures that a reload interrupted. A capture in another tab holds its lock. */
export function recoverCaptures() {
  for (const recording of recordings.filter(({ status }) => status === "recording")) {
    navigator.locks.request(getLockName(recording), async () => {
      Object.assign(
        recording,
        (await readRecordings()).find(({ id }) => id === recording.id),
      );
      if (recording.status === "recording")
        await storeCapture(recording, await readBlocks(recording.id), null);
      notifyListeners();
    });
  }
}
