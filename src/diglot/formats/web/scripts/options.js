// The form of transcription options, which is restored after a reload.
import { selectElement } from "dom";
import { loadSetting, saveSetting } from "settings";

const form = selectElement("#options");

/** Return the options that are set, under the server's field names. */
export const getOptions = () =>
  Object.fromEntries([...new FormData(form)].filter(([, value]) => value.trim()));

for (const [name, value] of Object.entries(loadSetting("options") ?? {})) {
  if (form.elements[name]) form.elements[name].value = value;
}
form.oninput = () => saveSetting("options", getOptions());
