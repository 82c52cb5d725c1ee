// The legend: each language with its speech duration and probability, then each speaker.
import { createElement, selectElement, setChildren } from "dom";
import {
  formatPercent,
  formatTime,
  getLanguageName,
  setLanguageColor,
  setSpeakerColor,
} from "labels";
import { bindSpeakerButton } from "speakers";

function createLanguageItems({ spans, words = [], language_probabilities: probabilities }) {
  // A language that has only fillers has words, but no span.
  const groups = new Map(
    [words, spans].flatMap((items) => [...Map.groupBy(items, (item) => item.language)]),
  );
  const totals = [...groups].map(([code, group]) => ({
    code,
    seconds: group.reduce((sum, { start, end }) => sum + end - start, 0),
  }));
  return totals
    .sort((first, second) => second.seconds - first.seconds)
    .map(({ code, seconds }) => {
      const details = [formatTime(Math.max(1, Math.round(seconds)))];
      if (probabilities?.[code] !== undefined)
        details.push(`${formatPercent(probabilities[code])} probability`);
      const item = createElement(
        "li",
        {},
        getLanguageName(code),
        " ",
        createElement("small", {}, details.join(" · ")),
      );
      return setLanguageColor(item, code);
    });
}

export function renderLegend(annotation, onChange) {
  const speakerItems = annotation.speakers.map((speaker, index) => {
    const button = createElement("button", {
      type: "button",
      className: "speaker quiet",
      title: "Rename this speaker",
    });
    return setSpeakerColor(
      createElement("li", {}, bindSpeakerButton(button, annotation, speaker, onChange)),
      index,
    );
  });
  setChildren(selectElement("#legend"), [
    ...createLanguageItems(annotation.result),
    ...speakerItems,
  ]);
}
