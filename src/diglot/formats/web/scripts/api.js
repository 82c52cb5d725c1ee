// The HTTP client. Every failure becomes an Error whose message is written for the user.
import { getApiKey, requestApiKey } from "api-key";
import { decodeMp3 } from "binary";
import { config } from "config";

const CONNECTION_ERROR = "The server could not be reached. Check that diglot serve is running.";
const STATUS_MESSAGES = {
  401: "The API key is missing or wrong. Enter it, then retry.",
  408: "The upload stalled. Check the connection, then retry.",
  413: "The file is larger than the server accepts. Split it, or extract its audio.",
  429: "The server is busy with other requests. Retry in a moment.",
};

const formatSentence = (text) =>
  text.replace(/^\w+ /, (word) => word[0].toUpperCase() + word.slice(1)).replace(/\.?$/, ".");

function createResponseError(status, body) {
  if (status === 401) requestApiKey();
  let detail;
  try {
    detail = formatSentence(JSON.parse(body).error.message);
  } catch {
    detail = `The server failed with status ${status}. Its log has the details.`;
  }
  return new Error(STATUS_MESSAGES[status] ?? detail);
}

function createForm(fields) {
  const form = new FormData();
  for (const [name, value] of Object.entries(fields)) if (value) form.append(name, value);
  return form;
}

async function fetchResponse(path, options) {
  const headers = { Authorization: `Bearer ${getApiKey()}` };
  const response = await fetch(path, { ...options, headers }).catch(() => {
    throw new Error(CONNECTION_ERROR);
  });
  if (!response.ok) throw createResponseError(response.status, await response.text());
  return response;
}

/** Reject if the server is unreachable or does not accept the API key. */
export const checkAccess = () => fetchResponse("v1/models");

/** Render the corrected `json` in `format`. The server realigns corrections against `audio`. */
export async function convertResult(json, audio, format) {
  const body = createForm({
    file: new File([json], "result.json"),
    audio: new File([audio], "audio"),
    channel: "1", // `audio` is mono, whichever channels the result names
    response_format: format,
  });
  const response = await fetchResponse("v1/audio/convert", { method: "POST", body });
  return { blob: await response.blob(), suffix: config.suffixes[format] };
}

/** Upload `file`, call `onDelta` for each segment, and resolve to `{result, audio}`. */
export async function transcribeFile(file, options, { signal, onUpload, onDelta }) {
  await checkAccess();
  await file
    .slice(0, 1)
    .arrayBuffer()
    .catch(() => {
      throw new Error(
        "The file could not be read. It may be a directory, or it was moved or changed.",
      );
    });
  signal.throwIfAborted();
  // Unlike fetch, XMLHttpRequest reports upload progress.
  const request = new XMLHttpRequest();
  const { promise, resolve, reject } = Promise.withResolvers();
  let offset = 0;

  function readEvents() {
    if (request.status !== 200) return;
    const text = request.responseText;
    for (let end; (end = text.indexOf("\n\n", offset)) >= 0; offset = end + 2) {
      const event = JSON.parse(text.slice(offset + "data:".length, end));
      if (event.error) reject(new Error(formatSentence(event.error.message)));
      else if (event.result) resolve({ result: event.result, audio: decodeMp3(event.audio) });
      else onDelta(event);
    }
  }

  request.upload.onprogress = ({ loaded, total }) => onUpload(loaded / total);
  request.onprogress = readEvents;
  request.onload = () => {
    readEvents();
    reject(createResponseError(request.status, request.responseText)); // no effect once resolved
  };
  request.onerror = () => reject(new Error(CONNECTION_ERROR));
  request.onabort = () => reject(signal.reason);
  signal.onabort = () => request.abort();
  request.open("POST", "v1/audio/transcriptions");
  request.setRequestHeader("Authorization", `Bearer ${getApiKey()}`);
  request.send(
    createForm({
      ...options,
      file,
      stream: "true",
      response_format: "diglot_json",
      "include[]": "audio",
    }),
  );
  return promise;
}
