// An inline editor. Each keystroke is saved, so that a reload loses nothing; Escape restores.
import { createElement, selectElement } from "dom";

/**
 * Replace `target` with a text field that holds `value`.
 * `onInput(value)` receives every change, and `onClose(hadFocus)` is called once at the end.
 */
export function openEditor(target, { value, label, isMultiline, onInput, onClose }) {
  const field = createElement(isMultiline ? "textarea" : "input", {
    value,
    ariaLabel: label,
    dir: "auto",
  });
  const form = createElement("form", { className: "editor" }, field);
  let isOpen = true;

  function closeEditor(hadFocus) {
    if (!isOpen) return;
    isOpen = false;
    form.replaceWith(target);
    onClose(hadFocus);
  }

  function discardChanges() {
    onInput(value);
    closeEditor(true);
  }

  if (isMultiline) {
    const buttons = createElement(
      "div",
      {},
      createElement(
        "button",
        { type: "button", className: "primary", onclick: () => closeEditor(true) },
        "Save",
      ),
      createElement("button", { type: "button", onclick: discardChanges }, "Discard"),
    );
    buttons.onmousedown = (event) => event.preventDefault(); // Safari does not focus a clicked button
    form.append(buttons);
  }
  field.oninput = () => onInput(field.value);
  form.onkeydown = (event) => {
    // Enter and Escape belong to the input method while it composes Chinese text.
    if (event.isComposing || event.keyCode === 229) return;
    if (event.key === "Escape") discardChanges();
    else if (event.key === "Enter" && event.target === field) closeEditor(true);
    else return;
    event.preventDefault();
  };
  form.addEventListener("focusout", (event) => {
    if (form.contains(event.relatedTarget) || !document.hasFocus()) return;
    // Closing shifts the layout, so a click elsewhere must complete first.
    if (selectElement("html:active"))
      addEventListener("pointerup", () => setTimeout(closeEditor), { once: true });
    else setTimeout(closeEditor);
  });
  target.replaceWith(form);
  field.focus();
  if (isMultiline) field.setSelectionRange(value.length, value.length);
  else field.select();
}
