// A chapter's code cells: the reader's edits to them, and which outputs those edits have left out of date.

import { SavedCell } from "./cell.js";
import { element } from "./dom.js";
import { Records } from "./records.js";

const STALE = {
  output: "Out of date: the code has changed since. Run this cell again.",
  figure: "This figure shows the book's own code, and not your changes above it.",
};

const edits = new Records(`mc-cell:${document.body.dataset.page}:`);
const cells = [];

export const editOf = (id) => edits.read(id).source ?? null;

function connect(root, number) {
  const original = root.querySelector(".cell_input pre").textContent.trimEnd();
  return new SavedCell(root, { edits, original, label: `Code cell ${number + 1}`, cells: () => cells });
}

function markStale(part, note) {
  part.toggleAttribute("data-stale", Boolean(note));
  part.querySelector(".mc-stale")?.remove();
  if (!note) return;
  const label = element("p", { className: "mc-stale mc-screen-only" }, note);
  (part.querySelector(".mc-cell-bar") ?? part.firstElementChild).after(label);
}

function markWhatIsStale() {
  const [now, originally] = [[], []];
  for (const part of document.querySelectorAll("[data-cell], .mc-figure")) {
    const cell = cells.find(({ root }) => root === part);
    if (cell) {
      now.push(cell.source);
      originally.push(cell.original);
    }
    const changed = now.join("\0") !== (cell?.ranWith ?? originally.join("\0"));
    const shows = part.querySelector(cell?.ranWith ? ".mc-output > *" : ".cell_output, img, svg");
    markStale(part, changed && shows && (cell ? STALE.output : STALE.figure));
  }
}

export function connectCells() {
  cells.push(...[...document.querySelectorAll("[data-cell]:has(.cell_input)")].map(connect));
  if (!cells.length) return;
  edits.watch(markWhatIsStale);
  document.addEventListener("mc-cleared", markWhatIsStale);
  markWhatIsStale();
}
