// The error alert, and announcements for screen readers.
import { selectElement } from "dom";

const alertElement = selectElement("#alert");
const retryButton = selectElement("#alert-retry");

export function hideError() {
  alertElement.hidden = true;
}

/** Show `message`, with a Retry button if `retry` is given. */
export function showError(message, retry) {
  alertElement.hidden = false;
  selectElement("p", alertElement).textContent = message;
  retryButton.hidden = !retry;
  retryButton.onclick = () => {
    hideError();
    retry();
  };
}

export const showStorageError = (retry) =>
  showError(
    "This browser's storage is full or disabled. Download your work before you close the page.",
    retry,
  );

export function announceMessage(message) {
  selectElement("#announcement").textContent = message;
}

selectElement("#alert-dismiss").onclick = hideError;
