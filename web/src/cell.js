// One cell of code that a reader can edit and run, in a chapter, in an assignment or on the scratch page.

import { button } from "./dom.js";
import { createEditor } from "./editor.js";
import { showOutput } from "./output.js";
import { forRunning } from "./python.js";
import { Waiting } from "./waiting.js";

const PARTS = `
  <div class="mc-cell-code highlight"></div>
  <div class="mc-cell-bar mc-screen-only">
    <button type="button" class="mc-cell-run">Run</button>
    <button type="button" class="mc-stop" hidden>Stop</button>
    <progress aria-label="Python" hidden></progress>
    <div class="mc-cell-note" role="status"></div>
    <span class="mc-cell-more"></span>
  </div>
  <div class="mc-output" aria-live="polite"></div>`;

export class Cell {
  source = "";

  /** `cells()` gives all of the page's cells, in order. `onEdit` gets the source after each change. */
  constructor(root, { label, cells, onEdit }) {
    Object.assign(this, { root, cells });
    root.id = `cell-${root.dataset.cell}`;
    root.insertAdjacentHTML("afterbegin", PARTS);
    this.editor = createEditor(this.part(".mc-cell-code"), {
      attributes: { "aria-label": `${label}. Shift+Enter runs it, and Esc then Tab leaves it.` },
      numbered: false,
      onRun: () => this.run(),
      onEdit: (source) => {
        this.source = source;
        onEdit(source);
        forRunning.warmUp();
      },
    });
    this.part(".mc-cell-run").addEventListener("click", () => this.run());
    this.waiting = new Waiting(root, this.part(".mc-cell-run"), this.part(".mc-cell-note"));
  }

  part(selector) {
    return this.root.querySelector(selector);
  }

  show(source) {
    this.source = source;
    this.editor.show(source);
  }

  addButton(label, action) {
    return this.part(".mc-cell-more").appendChild(button(label, action));
  }

  /** Take away what the cell last showed. `ranWith` is the code, from the top, that its next output comes from. */
  clear(ranWith = null) {
    this.ranWith = ranWith;
    this.failed = false;
    this.part(".mc-output").replaceChildren();
    this.editor.markFault(null);
    this.root.toggleAttribute("data-ran", ranWith !== null);
    this.root.dispatchEvent(new Event("mc-cleared", { bubbles: true }));
  }

  take(event) {
    showOutput(this.part(".mc-output"), event);
    this.failed ||= Boolean(event.error);
    if (event.line) this.editor.markFault(event.line);
  }

  async run() {
    const { waiting } = this;
    const cells = this.cells().slice(0, this.cells().indexOf(this) + 1);
    const sources = cells.map(({ source }) => source);
    let running;
    const onOutput = (event) => {
      const { started } = event;
      if (started === undefined) return running.take(event);
      running = cells[started];
      running.clear(sources.slice(0, started + 1).join("\0"));
      if (running === this) waiting.say("Running…");
      else
        waiting.say(`Running cell ${started + 1} of the ${cells.length - 1} above…`, started / cells.length);
    };
    const reply = await waiting.for((options) =>
      forRunning.call("run_cells", [sources], { ...options, onOutput }),
    );
    if (reply === undefined) return;
    const broken = cells.find(({ failed }) => failed);
    if (broken && broken !== this) waiting.say(`[A cell above](#${broken.root.id}) ended with an error.`);
    else if (!this.part(".mc-output").hasChildNodes()) waiting.say("Done. This cell shows nothing.");
  }
}

/** A cell that came with code, `original`. Its record in `edits` is {format, source}, with null for no change. */
export class SavedCell extends Cell {
  constructor(root, { edits, original, ...options }) {
    const id = root.dataset.cell;
    const onEdit = (source) => edits.update(id, { source: source === original ? null : source });
    super(root, { ...options, onEdit });
    this.original = original;
    const reset = this.addButton("Reset", () => {
      onEdit(original);
      this.clear();
      this.waiting.say("This is the code that you were given. Undo in the editor brings yours back.");
      this.editor.focus();
    });
    const render = () => {
      this.show(edits.read(id).source ?? original);
      reset.hidden = this.source === original;
      if (!edits.isSaved(id)) this.waiting.say(`${edits.problem} Download your work to keep it.`);
    };
    edits.watch((changed) => changed === id && render());
    render();
  }
}
