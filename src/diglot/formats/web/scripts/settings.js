// Small JSON values in localStorage. Writes are synchronous, so they survive an immediate reload.
import { showStorageError } from "messages";

const PREFIX = "diglot:";

export function loadSetting(key) {
  try {
    return JSON.parse(localStorage.getItem(PREFIX + key));
  } catch {
    return null; // storage is disabled, which saveSetting reports
  }
}

/** Store `value` under `key`, or remove the key if `value` is null. */
export function saveSetting(key, value) {
  try {
    if (value === null) localStorage.removeItem(PREFIX + key);
    else localStorage.setItem(PREFIX + key, JSON.stringify(value));
  } catch {
    showStorageError(() => saveSetting(key, value));
  }
}

/** Call `listener` when another tab changes `key`, until `signal` aborts. */
export function watchSetting(key, listener, signal) {
  addEventListener("storage", (event) => event.key === PREFIX + key && listener(), { signal });
}
