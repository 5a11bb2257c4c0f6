// An assignment's notebook, answered in the page. Its checks and its last cell become buttons.

import { strToU8, zipSync } from "fflate";
import { SavedCell } from "./cell.js";
import { element, save } from "./dom.js";
import { showMarkdown } from "./markdown.js";
import { forMarking } from "./python.js";
import { Records } from "./records.js";
import { Waiting } from "./waiting.js";

const CHECK = /^mc\.check\("([\w-]+)"\)$/;
const NOTEBOOK_LINK = /\]\(\.\.\/book\/([\w-]+)\.ipynb#[^)]*\)/g;
const SECONDS = 180; // Python holds each answer to the grader's limits. This ends only what it cannot interrupt.
const BAR = `
  <div class="mc-buttons">
    <button type="button" class="mc-main"></button>
    <button type="button" class="mc-stop" hidden>Stop</button>
    <progress aria-label="Python" hidden></progress>
  </div>
  <div class="mc-note" role="status"></div>`;
const HAND_IN = `## Hand it in

Your answers are saved in this browser as you type, and sent nowhere. Download \`submission.zip\`, and upload it to your
course. The table that appears then shows what is in it.`;

// The record "last" is {format, paper}, the one that is open. A paper is {name, student, notebook}.
const papers = new Records("mc-paper:");

const sourceOf = (cell) => [cell.source].flat().join("");

function prose(text) {
  const block = element("div");
  showMarkdown(block, text);
  return block;
}

function bar(label, work) {
  const root = element("div", { className: "mc-paper-bar", innerHTML: BAR });
  const start = root.querySelector(".mc-main");
  const waiting = new Waiting(root, start, root.querySelector(".mc-note"));
  start.textContent = label;
  start.addEventListener("click", async () => {
    waiting.note.removeAttribute("data-stale");
    const words = await waiting.for(work);
    if (words) waiting.say(words.replace(NOTEBOOK_LINK, "](../$1.html)"));
  });
  return root;
}

function show(place, { name, student, notebook }) {
  const edits = new Records(`mc-cell:${JSON.stringify([name, student])}:`);
  const cells = [];
  const answered = () =>
    JSON.stringify({
      ...notebook,
      cells: notebook.cells.map((cell) => ({ ...cell, source: edits.read(cell.id).source ?? cell.source })),
    });
  const check = (id, options) =>
    forMarking.call("check_paper", [answered(), id], { ...options, seconds: SECONDS });

  function part(cell) {
    const source = sourceOf(cell);
    const id = source.match(CHECK)?.[1];
    if (cell.cell_type !== "code") return prose(source.replace(/^# /, "## "));
    if (id) return bar("Check", (options) => check(id, options));
    const root = element("div");
    root.dataset.cell = cell.id;
    cells.push(new SavedCell(root, { edits, original: source, label: "Code cell", cells: () => cells }));
    return root;
  }

  // What a check said may no longer hold.
  edits.watch(() => {
    for (const note of place.querySelectorAll(".mc-note")) note.toggleAttribute("data-stale", true);
  });
  // The last two cells say how to hand in from JupyterLab.
  place.replaceChildren(
    ...notebook.cells.slice(0, -2).map(part),
    prose(HAND_IN),
    bar("Download submission.zip", (options) => {
      save("submission.zip", zipSync({ [`${name}.ipynb`]: strToU8(answered()) }));
      return check(null, options);
    }),
  );
}

export function openPaper(place, paper) {
  papers.update("last", { paper });
  show(place, paper);
  place.scrollIntoView();
}

export function reopenPaper(place) {
  const { paper } = papers.read("last");
  if (paper) show(place, paper);
}
