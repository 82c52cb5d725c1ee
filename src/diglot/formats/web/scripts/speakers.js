// Speaker labels, which rename the speaker when activated.
import { openEditor } from "editor";
import { setSpeakerColor } from "labels";

/** Make `button` the label of `speaker`. `onChange` is called after a rename. */
export function bindSpeakerButton(button, annotation, speaker, onChange) {
  const speakerIndex = annotation.speakers.indexOf(speaker);
  setSpeakerColor(button, speakerIndex).dataset.speakerIndex = speakerIndex;
  button.textContent = annotation.getSpeakerName(speaker);
  button.onclick = () =>
    openEditor(button, {
      value: annotation.getSpeakerName(speaker),
      label: "Speaker name",
      onInput: (name) => annotation.setSpeakerName(speaker, name),
      onClose(hadFocus) {
        for (const label of document.querySelectorAll(`[data-speaker-index="${speakerIndex}"]`)) {
          label.textContent = annotation.getSpeakerName(speaker);
        }
        onChange();
        if (hadFocus) button.focus();
      },
    });
  return button;
}
