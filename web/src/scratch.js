// The scratch page: a notebook of the reader's own. Its one record is {format, cells: [{id, type, source}]}.

import { Cell } from "./cell.js";
import { save } from "./dom.js";
import { showMarkdown } from "./markdown.js";
import { Records } from "./records.js";

const MOST_BYTES = 100e6;
const MOST_CELLS = 500;
const FIRST = `import numpy as np

import mclib as mc

env = mc.envs.blackjack()
policy = mc.Policy.from_rule(env, lambda s: "stick" if s[0] >= 20 else "hit")
mc.predict(mc.simulate(env, policy, 100_000, rng=0))`;

const records = new Records("mc-scratch:");
const views = new Map();

const stored = () => records.read("notebook").cells ?? [{ id: "first", type: "code", source: FIRST }];
const keep = (cells) => records.update("notebook", { cells });
const edit = (id, source) => keep(stored().map((cell) => (cell.id === id ? { ...cell, source } : cell)));
const newCell = (type, source = "") => ({ id: Math.random().toString(36).slice(2, 12), type, source });
const codeCells = () => stored().flatMap(({ id, type }) => (type === "code" ? [views.get(id)] : []));

function add(type, after = stored().at(-1)?.id) {
  const cell = newCell(type);
  keep(stored().toSpliced(stored().findIndex(({ id }) => id === after) + 1, 0, cell));
  views.get(cell.id).editor.focus();
}

function remove(id) {
  const { source } = stored().find((cell) => cell.id === id);
  if (!source.trim() || confirm("Delete this cell and what is in it?"))
    keep(stored().filter((cell) => cell.id !== id));
}

function codeView(root, id) {
  root.dataset.cell = id;
  const cell = new Cell(root, { label: "Code cell", cells: codeCells, onEdit: (source) => edit(id, source) });
  cell.addButton("Add below", () => add("code", id));
  cell.addButton("Delete", () => remove(id));
  return cell;
}

function textView(root, id) {
  root.className = "mc-text-cell";
  root.innerHTML = `<textarea aria-label="Text cell" rows="3"></textarea>
    <div class="mc-cell-bar"><span class="mc-cell-more"><button type="button">Delete</button></span></div>`;
  const editor = root.querySelector("textarea");
  editor.addEventListener("input", () => edit(id, editor.value));
  root.querySelector("button").addEventListener("click", () => remove(id));
  const show = (source) => {
    if (editor.value !== source) editor.value = source;
  };
  return { root, editor, show };
}

function render(list) {
  const cells = stored();
  for (const [id, view] of views) {
    if (cells.some((cell) => cell.id === id)) continue;
    view.waiting?.stop.click();
    view.root.remove();
    views.delete(id);
  }
  cells.forEach(({ id, type, source }, place) => {
    if (!views.has(id)) {
      const root = list.insertBefore(document.createElement("div"), list.children[place] ?? null);
      views.set(id, (type === "code" ? codeView : textView)(root, id));
    }
    views.get(id).show(source);
  });
}

function asNotebook() {
  const cells = stored().map(({ id, type, source }) => ({
    id,
    cell_type: type,
    metadata: {},
    source,
    ...(type === "code" && { execution_count: null, outputs: [] }),
  }));
  const kernelspec = { display_name: "Python 3", language: "python", name: "python3" };
  return JSON.stringify({ cells, metadata: { kernelspec }, nbformat: 4, nbformat_minor: 5 }, null, 1);
}

/** Add a notebook's cells below those that are here, and say what happened. */
async function load(file) {
  if (file.size > MOST_BYTES) return `${file.name} is over 100 MB. Clear its outputs and save it.`;
  let added;
  try {
    const { cells } = JSON.parse(await file.text());
    added = cells.map((cell) =>
      newCell(cell.cell_type === "code" ? "code" : "markdown", [cell.source].flat().join("")),
    );
  } catch {
    return `${file.name} is damaged, or is not a notebook. The .ipynb file is needed.`;
  }
  if (stored().length + added.length > MOST_CELLS) return `This page holds at most ${MOST_CELLS} cells.`;
  keep([...stored(), ...added]);
  return `Added the ${added.length} cells of ${file.name} below your own.`;
}

export function connectScratch(pad) {
  const part = (selector) => pad.querySelector(selector);
  const say = (text) => showMarkdown(part(".mc-scratch-note"), text);
  const picker = part("[type=file]");
  const actions = {
    code: () => add("code"),
    text: () => add("markdown"),
    download: () => save("scratch.ipynb", asNotebook()),
    load: () => picker.click(),
  };
  for (const [name, action] of Object.entries(actions))
    part(`[name=${name}]`).addEventListener("click", action);
  picker.addEventListener("change", async () => {
    say(await load(picker.files[0]));
    picker.value = "";
  });
  records.watch(() => {
    render(part(".mc-scratch-cells"));
    if (!records.isSaved("notebook")) say(`${records.problem} Download your notebook.`);
  });
  render(part(".mc-scratch-cells"));
}
