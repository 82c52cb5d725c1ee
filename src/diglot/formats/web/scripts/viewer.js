// Shows one result: assembles the player, timeline, legend and transcript.
import { Annotation } from "annotation";
import { updateCommandTargets } from "commands";
import { createElement, downloadBlob, selectElement, setChildren } from "dom";
import { formatCount, formatTime, getLanguageName } from "labels";
import { renderLegend } from "legend";
import { hideError, showError } from "messages";
import { loadAudio } from "player";
import { watchSetting } from "settings";
import { renderTimeline } from "timeline";
import { renderTranscript } from "transcript";

const viewer = selectElement("#viewer");
const downloadForm = selectElement("#download");
let storageWatcher;

export function closeViewer() {
  storageWatcher?.abort();
  viewer.hidden = true;
  loadAudio(null);
}

function formatSummary({ result, speakers }) {
  const parts = [formatTime(result.duration)];
  parts.push(
    result.spans.length ? `mainly ${getLanguageName(result.language)}` : "no speech was found",
  );
  if (speakers.length) parts.push(formatCount(speakers.length, "speaker"));
  if (result.channel) parts.push(`channel ${result.channel}`);
  return parts.join(" · ");
}

/** `exportFile(json, format)` resolves to the `{blob, suffix}` of a download. */
export function openViewer({ id, name, result, audio, notices = [] }, exportFile) {
  closeViewer();
  const annotation = new Annotation(id, result);

  function renderOverview() {
    if (signal.aborted) return; // an editor closed after another recording was opened
    renderTimeline(annotation);
    updateCommandTargets(annotation);
  }

  function renderAll() {
    annotation.loadCorrections();
    renderOverview();
    renderLegend(annotation, renderOverview);
    renderTranscript(annotation, renderOverview);
  }

  async function downloadResult() {
    hideError();
    const button = selectElement("button", downloadForm);
    button.ariaBusy = true;
    try {
      const { blob, suffix } = await exportFile(
        annotation.exportJson(),
        downloadForm.format?.value,
      );
      downloadBlob(blob, name.replace(/\.\w{1,5}$/, "") + suffix);
    } catch (error) {
      showError(`The download failed. ${error.message}`, downloadResult);
    }
    button.ariaBusy = false;
  }

  const { signal } = (storageWatcher = new AbortController());
  viewer.hidden = false;
  selectElement("h1", viewer).textContent = name;
  selectElement("#summary").textContent = formatSummary(annotation);
  const messages = [...notices, ...result.warnings.map((warning) => `Warning: ${warning}`)];
  setChildren(
    selectElement("#warnings"),
    messages.map((text) => createElement("p", { className: "notice" }, text)),
  );
  renderAll();
  loadAudio(audio, result.duration);
  watchSetting(annotation.storageKey, renderAll, signal);
  downloadForm.onsubmit = (event) => {
    event.preventDefault();
    downloadResult();
  };
}
