// A fresh variant of a question. It is for practice, and leaves the saved answer and its mark as they are.

import { element } from "./dom.js";
import { showResult, showSolution, showStale } from "./feedback.js";
import { FIELDS } from "./fields.js";
import { mark } from "./marking.js";
import { practice, rate } from "./schedule.js";
import { loadScript } from "./scripts.js";

class Practice {
  place = element("div", { className: "mc-practice" });

  /** `next()` gives the id of the question to ask, or nothing once there is no more to ask. */
  constructor({ next, onClose, nextLabel = "Try another", closeLabel = "Close" }) {
    Object.assign(this, { next, onClose, nextLabel, closeLabel });
  }

  async ask() {
    const id = this.next();
    if (!id) return this.close();
    try {
      await loadScript(`_static/book/variants/${id}.js`);
    } catch (error) {
      alert(error.message);
      return this.close();
    }
    const { seen = 0 } = practice.read(id);
    const variants = window.mcVariants[id];
    practice.update(id, { seen: seen + 1 });
    this.show(variants[seen % variants.length]);
  }

  show(question) {
    MathJax.typesetClear?.([this.place]);
    this.place.innerHTML = question.html;
    MathJax.typesetPromise?.([this.place]);
    const form = this.place.querySelector("form");
    let [value, rated] = [null, false];
    const showValue = FIELDS[question.kind](form, question, (given) => {
      value = given;
      showValue(value);
      showStale(form);
    });
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      const result = mark(question, value);
      rated ||= rate(question.id, result.status);
      form.querySelector(".mc-solution")?.toggleAttribute("hidden", !rated);
      showResult(form, { ...question, quick: true }, result);
    });
    form.querySelector(".mc-solution")?.addEventListener("toggle", () => showSolution(form, question));
    const [another, close] = [".mc-another", ".mc-close"].map((selector) => form.querySelector(selector));
    Object.assign(another, { textContent: this.nextLabel, onclick: () => this.ask() });
    Object.assign(close, { textContent: this.closeLabel, onclick: () => this.close() });
    form.focus({ preventScroll: true });
    form.scrollIntoView({ block: "nearest" });
  }

  close() {
    MathJax.typesetClear?.([this.place]);
    this.place.remove();
    this.onClose();
  }
}

/** Let a button ask for variants, which are shown after `anchor`. `covered` is hidden meanwhile. */
export function offerPractice(button, { anchor, covered = button, ...options }) {
  const session = new Practice({
    ...options,
    onClose() {
      covered.hidden = false;
      button.focus();
    },
  });
  button.addEventListener("click", () => {
    anchor.after(session.place);
    session.ask();
    covered.hidden = true;
  });
}
