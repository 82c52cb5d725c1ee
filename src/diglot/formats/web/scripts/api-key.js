// The API key form. The key is kept for the lifetime of the tab.
import { selectElement } from "dom";

const STORAGE_KEY = "diglot:api-key";
const form = selectElement("#key-form");
let apiKey = "";
try {
  apiKey = sessionStorage.getItem(STORAGE_KEY) ?? "";
} catch {
  // Storage is disabled, so the key is requested again after a reload.
}

/** Return the key percent-encoded, which is valid in a header and in a WebSocket subprotocol. */
export const getApiKey = () =>
  encodeURIComponent(apiKey).replaceAll("(", "%28").replaceAll(")", "%29");

export function requestApiKey() {
  form.hidden = false;
  form.key.focus();
}

export function addApiKeyListener(listener) {
  form.onsubmit = (event) => {
    event.preventDefault();
    apiKey = form.key.value.trim();
    form.hidden = true;
    listener();
    sessionStorage.setItem(STORAGE_KEY, apiKey);
  };
}
