// The list of segments, with their words and correction controls.
import { isLowConfidence } from "annotation";
import { cloneTemplate, createElement, selectElement, setChildren } from "dom";
import { openEditor } from "editor";
import { setHighlightTargets } from "highlight";
import { formatPercent, formatTime, getLanguageName, setLanguageColor } from "labels";
import { pausePlayback, seekTo, startPlayback } from "player";
import { bindSpeakerButton } from "speakers";

function playFrom(seconds) {
  seekTo(seconds);
  startPlayback();
}

function createWord(word, mainLanguage) {
  const element = createElement("span", {
    className: "word",
    lang: word.language,
    title: `${getLanguageName(word.language)}, confidence ${formatPercent(word.confidence)}`,
    textContent: word.text,
    onclick: () => getSelection().isCollapsed && playFrom(word.start),
  });
  element.classList.toggle("embedded", word.language !== mainLanguage);
  element.classList.toggle("low-confidence", isLowConfidence(word));
  return setLanguageColor(element, word.language);
}

/** Return a node for each word, and the separators that the segment's text has between them. */
function createWordNodes({ text, words }, mainLanguage) {
  let offset = 0;
  return words.flatMap((word) => {
    const index = text.indexOf(word.text, offset);
    const separator = index < 0 ? " " : text.slice(offset, index);
    if (index >= 0) offset = index + word.text.length;
    return [separator, createWord(word, mainLanguage)];
  });
}

function createSegmentRow(annotation, index, onChange) {
  const row = cloneTemplate("#segment-template");
  const selectors = ["p", ".time", ".speaker", ".edit", ".revert"];
  const [paragraph, timeButton, speakerButton, editButton, revertButton] = selectors.map(
    (selector) => selectElement(selector, row),
  );
  const { start, end, speaker, channel, language } = annotation.segments[index];

  function renderText() {
    const segment = annotation.segments[index];
    setChildren(paragraph, createWordNodes(segment, annotation.result.language));
    revertButton.hidden = !segment.isCorrected;
  }

  function finishEdit(hadFocus) {
    renderText();
    onChange();
    setHighlightTargets(annotation.segments);
    if (hadFocus) editButton.focus();
  }

  timeButton.textContent = formatTime(start);
  timeButton.ariaLabel = `Play from ${formatTime(start)}`;
  timeButton.onclick = () => playFrom(start);
  speakerButton.hidden = !speaker;
  if (speaker) bindSpeakerButton(speakerButton, annotation, speaker, onChange);
  if (channel && !annotation.result.channel)
    selectElement(".channel", row).textContent = `ch ${channel}`;
  renderText();
  if (!annotation.hasWords) {
    const label = `${getLanguageName(language)}, until ${formatTime(end)}`;
    paragraph.append(
      setLanguageColor(
        createElement("span", { className: "word", onclick: timeButton.onclick }, label),
        language,
      ),
    );
    editButton.remove();
    return row;
  }
  editButton.onclick = paragraph.ondblclick = () => {
    pausePlayback();
    openEditor(paragraph, {
      value: annotation.segments[index].text,
      label: "Sentence",
      isMultiline: true,
      onInput: (text) => annotation.setText(index, text),
      onClose: finishEdit,
    });
  };
  revertButton.onclick = () => {
    annotation.setText(index, null);
    finishEdit(true);
  };
  return row;
}

/** Render all segments. `onChange` is called after each correction. */
export function renderTranscript(annotation, onChange) {
  const rows = annotation.segments.map((_, index) => createSegmentRow(annotation, index, onChange));
  setChildren(selectElement("#transcript"), rows);
  setHighlightTargets(annotation.segments);
}
