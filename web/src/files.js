// Download answers, and load them again: one chapter as a notebook, and several as a zip of notebooks.

import { strFromU8, strToU8, unzipSync, zipSync } from "fflate";
import { editOf } from "./cells.js";
import { chapters, graded } from "./course.js";
import { save } from "./dom.js";
import { showMarkdown } from "./markdown.js";
import { answersOf, notebookOf, uneditedAnswers } from "./notebook.js";
import * as python from "./python.js";
import { loadScript } from "./scripts.js";
import * as store from "./store.js";

const MOST_BYTES = 100e6;
const IS_NOTEBOOK = /^(?!.*(__MACOSX|\.ipynb_checkpoints)\/).*\.ipynb$/i;

class Refused extends Error {}

const fileOf = (chapter) => [
  `${chapter.chapter}.ipynb`,
  strToU8(JSON.stringify(notebookOf(chapter), null, 1)),
];

function downloadAll(say) {
  const answered = chapters.filter((chapter) => Object.keys(answersOf(chapter)).length);
  if (answered.length) save("submission.zip", zipSync(Object.fromEntries(answered.map(fileOf))));
  else say("There are no answers to download yet.");
}

async function notebooksIn(file) {
  if (file.size > MOST_BYTES)
    throw new Refused(`${file.name} is over 100 MB. Clear its outputs and save it.`);
  const bytes = new Uint8Array(await file.arrayBuffer());
  if (!/\.zip$/i.test(file.name)) return [[file.name, bytes]];
  let room = MOST_BYTES;
  const filter = ({ name, originalSize }) => {
    if (IS_NOTEBOOK.test(name)) room -= originalSize;
    return IS_NOTEBOOK.test(name) && room >= 0;
  };
  let found;
  try {
    found = Object.entries(unzipSync(bytes, { filter }));
  } catch {
    throw new Refused(`${file.name} is damaged, or is not a zip file.`);
  }
  if (room < 0) throw new Refused(`${file.name} holds over 100 MB of notebooks. Clear their outputs.`);
  if (!found.length) throw new Refused(`${file.name} holds no notebook.`);
  return found;
}

async function readWithPython(name, bytes, say) {
  const onProgress = () => say("Loading Python to read the notebook…");
  const reply = await python.forMarking.call("load", [bytes, name], { seconds: 60, onProgress });
  if (reply.error) throw new Refused(reply.error);
  const chapter = chapters.find(({ chapter }) => chapter === reply.chapter);
  if (!chapter) throw new Refused(`${name} answers none of this book's chapters. Open it in JupyterLab.`);
  return { ...reply, chapter };
}

/** Keep what a notebook answers. What it leaves blank stays as it is here. */
function keep({ chapter, answers, unread = [] }) {
  const given = graded(chapter).filter(({ id }) => answers[id]?.value || answers[id]?.prose);
  const differs = (here, there) => here && there && JSON.stringify(here) !== JSON.stringify(there);
  const clashes = given.filter(({ id }) =>
    ["value", "prose"].some((part) => differs(store.read(id)[part], answers[id][part])),
  );
  const titles = clashes.map(({ title }) => `• ${title}`).join("\n");
  const replace = !clashes.length || confirm(`Replace your answers here with the file's?\n\n${titles}`);
  const kept = given.filter((question) => replace || !clashes.includes(question));
  for (const { id, kind } of kept) {
    const { value, prose } = answers[id];
    if (value && JSON.stringify(value) !== JSON.stringify(store.read(id).value)) {
      store.update(id, { value, checked: kind !== "function", attempted: true });
    }
    if (prose) store.update(id, { prose });
  }
  const unchecked = kept.some((question) => question.kind === "function" && !store.resultOf(question));
  const advice = unchecked ? " Check the code there to see its marks." : "";
  const left = unread.length
    ? ` The page could not read these, which are only in the file: ${unread.join("; ")}.`
    : "";
  return `Loaded ${kept.length} answer${kept.length === 1 ? "" : "s"} into ${chapter.title}.${advice}${left}`;
}

async function load(files, say) {
  const lines = [];
  const reporting = (work) =>
    work().catch((error) => lines.push(error instanceof Refused ? error.message : python.explain(error)));
  for (const file of files) {
    await reporting(async () => {
      for (const [name, bytes] of await notebooksIn(file)) {
        const unedited = uneditedAnswers(strFromU8(bytes), chapters);
        await reporting(async () => lines.push(keep(unedited ?? (await readWithPython(name, bytes, say)))));
      }
    });
  }
  say(lines.join("\n\n"));
}

export function connectFiles(panel) {
  const say = (text) => showMarkdown(panel.querySelector(".mc-note"), text);
  const chapter = chapters.find((each) => each.chapter === panel.dataset.chapter);
  const picker = panel.querySelector("[type=file]");
  const on = (selector, action) => panel.querySelector(selector).addEventListener("click", action);
  on(".mc-download", () => (chapter ? save(...fileOf(chapter)) : downloadAll(say)));
  on(".mc-load", () => picker.click());
  picker.addEventListener("change", async () => {
    await load([...picker.files], say);
    picker.value = "";
  });
}

/** A downloaded chapter has the reader's edits, and installs mclib from this site's copy of the wheel. */
export function connectChapterDownload(link) {
  link.addEventListener("click", async (event) => {
    event.preventDefault();
    // From disk, a browser would open the file itself in place of the page.
    try {
      await loadScript(`notebooks/${document.body.dataset.page}.js`);
    } catch (error) {
      return alert(error.message);
    }
    const text = JSON.stringify(window.mcNotebook);
    const notebook = JSON.parse(
      text.replace(/(?<=%pip install )\S+\.whl/, (wheel) => new URL(wheel, link.href)),
    );
    for (const cell of notebook.cells) cell.source = editOf(cell.id) ?? cell.source;
    save(link.pathname.split("/").at(-1), JSON.stringify(notebook, null, 1));
  });
}
