// A chapter as a lecture. Each slide holds one of the page's own elements, so the two cannot differ.

import { button, element } from "./dom.js";

const WORTH_A_SLIDE = [
  ".tip.admonition",
  ".proof:is(.definition, .theorem, .algorithm)",
  "div.math[id]",
  ".mc-figure",
  "[data-lab]",
  "form.mc-question:not(:has(h3))",
].join();
const STEPS = { ArrowRight: 1, PageDown: 1, " ": 1, ArrowLeft: -1, PageUp: -1 };

const headingOf = (part) => part.closest("section:has(> :is(h1, h2, h3))").querySelector("h1, h2, h3");

/** The paragraph that leads up to a part, past any code. */
function leadOf(part) {
  let before = part.closest("section > *").previousElementSibling;
  while (before?.matches(".cell, [data-cell], .mc-calls")) before = before.previousElementSibling;
  return before?.matches("p") ? [before.cloneNode(true)] : [];
}

function slide(heading, ...parts) {
  const title = element("h2", {}, ...heading.cloneNode(true).childNodes);
  title.querySelector(".headerlink")?.remove();
  return element("section", { className: "mc-slide", hidden: true }, title, ...parts);
}

/** A figure takes two slides: one to predict on, and one that reveals it. */
function slidesOf({ part, heading, lead }) {
  if (part.matches(".math")) return [slide(heading, ...lead, part)];
  if (!part.matches(".mc-figure") || !lead.length) return [slide(heading, part)];
  const question = element("p", { className: "mc-predict" }, "Predict: what will the figure show?");
  return [slide(heading, ...lead, question), slide(heading, part)];
}

export function presentSlides(chapter) {
  const parts = [...chapter.querySelectorAll(WORTH_A_SLIDE)]
    .filter((part) => !part.parentElement.closest(`${WORTH_A_SLIDE}, form, .proof`))
    .map((part) => ({ part, heading: headingOf(part), lead: leadOf(part) }));
  const opening = slide(chapter.querySelector("h1"), chapter.querySelector("h1 ~ p").cloneNode(true));
  const slides = [opening, ...parts.flatMap(slidesOf)];
  const counter = element("span", { role: "status" });
  let at = 0;

  function show(number) {
    slides[at].hidden = true;
    at = Math.min(Math.max(number, 0), slides.length - 1);
    slides[at].hidden = false;
    counter.textContent = `${at + 1} / ${slides.length}`;
    history.replaceState(null, "", `?slides=${at + 1}`);
  }

  const bar = element(
    "nav",
    { className: "mc-slide-bar", ariaLabel: "Slides" },
    element("a", { href: location.pathname }, "Back to the chapter"),
    button(
      "Full screen",
      () => document.documentElement.requestFullscreen(),
      "mc-small-button mc-full-screen",
    ),
    button("Previous", () => show(at - 1), "mc-small-button"),
    counter,
    button("Next", () => show(at + 1), "mc-small-button"),
  );
  addEventListener("keydown", (event) => {
    // Sliders, labs and answers have their own uses for the arrows and the space bar.
    const taken = event.target.closest(
      event.key === " " ? "a, button, form, [data-lab]" : "input, form, [data-lab]",
    );
    if (!(event.key in STEPS) || (taken && !event.key.startsWith("Page"))) return;
    event.preventDefault();
    show(at + STEPS[event.key]);
  });
  chapter.replaceChildren(...slides, bar);
  document.documentElement.classList.add("mc-presenting");
  show((Number(new URLSearchParams(location.search).get("slides")) || 1) - 1);
}
