// Show what running code emits: text as it is printed, pictures, and an error.

import { element } from "./dom.js";

// A long printout scrolls, so the keyboard must be able to reach it.
const printout = (className) => element("pre", { className, tabIndex: 0 });

export function showOutput(parent, { text, html, error }) {
  if (text) {
    const last = parent.lastElementChild;
    (last?.className === "mc-printed" ? last : parent.appendChild(printout("mc-printed"))).append(text);
  }
  if (html) parent.appendChild(element("div", { className: "mc-drawn", innerHTML: html }));
  if (error) parent.appendChild(printout("mc-error")).append(error);
}
