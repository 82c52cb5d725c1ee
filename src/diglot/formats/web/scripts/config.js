// The values that Python passes to the page.
export const config = JSON.parse(document.querySelector("#config").textContent);
