// The view of a recording that has no result yet: its progress, captions or error.
import { createElement, selectElement, setText } from "dom";
import { cancelRecording, retryRecording } from "queue";
import { formatStatus, renderProgress } from "recording-list";

const AUTO_SCROLL_MARGIN_PIXELS = 160;
const view = selectElement("#job");
const captions = selectElement("#captions");
let renderedTask;

function bindButton(selector, isVisible, onclick) {
  Object.assign(selectElement(selector), { hidden: !isVisible, onclick });
}

function renderCaptions(task) {
  const root = document.documentElement;
  const wasAtBottom = root.scrollHeight - scrollY - innerHeight < AUTO_SCROLL_MARGIN_PIXELS;
  const previousHeight = root.scrollHeight;
  if (task !== renderedTask) captions.replaceChildren();
  renderedTask = task;
  for (const text of task?.captions.slice(captions.children.length) ?? []) {
    captions.append(createElement("p", { dir: "auto" }, text));
  }
  setText(selectElement("#partial-caption"), task?.partial ?? "");
  if (wasAtBottom && root.scrollHeight > previousHeight) scrollTo(0, root.scrollHeight);
}

/** Show `recording`, or hide the view if it is null. */
export function renderJob(recording) {
  view.hidden = !recording;
  if (!recording) return;
  const { name, status, task, error } = recording;
  const isCapturing = Boolean(task?.stop);
  setText(selectElement("h1", view), name);
  setText(selectElement("#job-status"), formatStatus(recording));
  setText(selectElement("#job-error"), status === "failed" ? error : (task?.warning ?? ""));
  renderProgress(selectElement("progress", view), task);
  Object.assign(selectElement("meter", view), { hidden: !isCapturing, value: task?.level ?? 0 });
  bindButton("#job-stop", isCapturing, task?.stop);
  bindButton("#job-cancel", !isCapturing && (task || status === "queued"), () =>
    cancelRecording(recording),
  );
  bindButton("#job-retry", status === "failed" || status === "canceled", () =>
    retryRecording(recording),
  );
  renderCaptions(task);
}
