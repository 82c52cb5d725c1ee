// DOM helpers. Text is always inserted as text, never parsed as markup.
export const selectElement = (selector, root = document) => root.querySelector(selector);

export function createElement(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

export const cloneTemplate = (selector) =>
  selectElement(selector).content.firstElementChild.cloneNode(true);

/** Replace the children of `parent` with a list that may exceed the argument count limit. */
export function setChildren(parent, children) {
  const fragment = new DocumentFragment();
  for (const child of children) fragment.append(child);
  parent.replaceChildren(fragment);
}

/** Set the text of `element` only if it differs, so that screen readers do not repeat it. */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

export function downloadBlob(blob, filename) {
  const url = URL.createObjectURL(blob);
  createElement("a", { href: url, download: filename }).click();
  setTimeout(() => URL.revokeObjectURL(url), 60_000);
}
