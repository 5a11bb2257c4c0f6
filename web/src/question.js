// One question in the page. The store holds its whole state, and `render` shows that state.

import * as answers from "./answers.js";
import { find } from "./course.js";
import { showResult, showSolution, showStale } from "./feedback.js";
import { FIELDS } from "./fields.js";
import { showMarkdown } from "./markdown.js";
import { mark } from "./marking.js";
import { showOutput } from "./output.js";
import { offerPractice } from "./practice.js";
import { practice, rate } from "./schedule.js";
import * as store from "./store.js";
import { Waiting } from "./waiting.js";

const ONLY_PROSE =
  "Your words are saved. No program marks them, and the points are for the answer above, which is still blank.";

/** The page's questions, by id. */
export const views = new Map();

export class QuestionView {
  constructor(form) {
    Object.assign(this, find(form.dataset.question), { form, id: form.dataset.question });
    const edit = (value) => store.update(this.id, { value, checked: false });
    this.showValue = FIELDS[this.question.kind](form, this.question, edit);
    this.on("textarea", "input", ({ target }) => store.update(this.id, { prose: target.value }));
    this.on(".mc-run", "click", () => this.run());
    if (this.question.kind === "function")
      this.waiting = new Waiting(form, this.part("[type=submit]"), this.part(".mc-note"));
    this.on(".mc-solution", "toggle", () => showSolution(form, this.question));
    const another = this.part(".mc-another");
    if (another)
      offerPractice(another, {
        anchor: form,
        covered: form,
        next: () => this.id,
        closeLabel: "Back to the first",
      });
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      this.check();
    });
    // A mark for code may rest on other code.
    const isCode = (id) => find(id)?.question.kind === "function";
    store.watch((id) => (id === this.id || (isCode(id) && isCode(this.id))) && this.render());
    this.render();
  }

  part(selector) {
    return this.form.querySelector(selector);
  }

  on(selector, event, handler) {
    this.part(selector)?.addEventListener(event, handler);
  }

  async check() {
    const { question, id } = this;
    const { value } = store.read(id);
    if (question.kind !== "function") return this.record(mark(question, value));

    const result = await this.ask(answers.check);
    // Code that cannot run here, or never ends, has been attempted all the same.
    if (!result && value) store.update(id, { attempted: true });
    if (!result || store.read(id).value !== value) return;
    this.record(result, { result, revision: question.revision });
    // Other marks may have rested on this code.
    for (const view of views.values()) {
      if (store.read(view.id).checked && !store.resultOf(view.question) && !view.waiting.job) view.check();
    }
  }

  record({ status }, kept = {}) {
    const { attempted, prose } = store.read(this.id);
    if (this.question.kind !== "function" && !practice.read(this.id).card) rate(this.id, status);
    store.update(this.id, {
      checked: true,
      attempted: attempted || status !== "blank" || Boolean(prose),
      ...kept,
    });
  }

  async run() {
    const output = this.part(".mc-output");
    const reply = await this.ask(answers.run, { onOutput: (event) => showOutput(output, event) });
    const text = `It ran and printed nothing. To try it, add a last line that calls ${this.question.name}(...).`;
    if (reply !== undefined && !output.hasChildNodes()) showOutput(output, { text });
  }

  ask(job, more = {}) {
    return this.waiting.for((options) => {
      this.part(".mc-output").replaceChildren();
      return job(this.chapter, this.question, { ...options, ...more });
    });
  }

  render() {
    const { question, form, id } = this;
    const { value, prose = "", attempted } = store.read(id);
    const result = store.resultOf(question);
    this.showValue(value);
    if (question.written && this.part("textarea").value !== prose) this.part("textarea").value = prose;
    if (!store.answers.isSaved(id))
      showMarkdown(this.part(".mc-note"), `${store.answers.problem} Download your answers.`);
    this.part(".mc-solution")?.toggleAttribute("hidden", !attempted);

    if (!result) showStale(form);
    else
      showResult(
        form,
        question,
        result.status === "blank" && prose ? { ...result, feedback: ONLY_PROSE } : result,
      );
  }
}
