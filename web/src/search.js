// The search page. It finds sections, and forgives a letter or two, so that "behavior" finds "behaviour".

import MiniSearch from "minisearch";
import { element } from "./dom.js";
import { loadScript } from "./scripts.js";

const MOST_RESULTS = 25;
const MATHS = /\\\(.*?\\\)/g;
const SENTENCE_END = /(?<=[.?!])\s+(?=[A-Z])/;

function excerpt({ text, terms, match }) {
  const wanted = terms.filter((term) => !match[term].includes("title"));
  const hits = (sentence) => wanted.filter((term) => sentence.toLowerCase().includes(term)).length;
  const best = text.split(SENTENCE_END).reduce((a, b) => (hits(b) > hits(a) ? b : a));
  return best.length > 400 ? `${best.replace(MATHS, "…").slice(0, 300)}…` : best;
}

function item(result) {
  const link = element("a", { href: result.id }, result.title);
  // Sphinx's own script highlights these in the page that opens.
  link.addEventListener("click", () =>
    localStorage.setItem("sphinx_highlight_terms", result.terms.join(" ")),
  );
  const page = element("span", { className: "mc-aside" }, result.page);
  return element("li", {}, link, " ", page, element("p", {}, excerpt(result)));
}

export async function connectSearch(form) {
  const [input, status, list] = form.children;
  input.value = new URLSearchParams(location.search).get("q") ?? "";
  await loadScript("_static/book/sections.js");
  const index = new MiniSearch({
    fields: ["title", "text"],
    storeFields: ["title", "text", "page", "weight"],
    stringifyField: (text) => text.replace(MATHS, " "),
    searchOptions: {
      boost: { title: 3 },
      boostDocument: (_id, _term, { weight }) => weight,
      combineWith: "AND",
      prefix: (term) => term.length > 3,
      fuzzy: (term) => (term.length > 5 ? 0.15 : false),
    },
  });
  index.addAll(window.mcSections);

  function show() {
    const results = index.search(input.value);
    const shown = results.length > MOST_RESULTS ? `, of which these are the best ${MOST_RESULTS}` : "";
    status.textContent = results.length
      ? `${results.length} found${shown}.`
      : "No section has all of these words.";
    status.hidden = !input.value.trim();
    MathJax.typesetClear?.([list]);
    list.replaceChildren(...results.slice(0, MOST_RESULTS).map(item));
    MathJax.typesetPromise?.([list]);
  }
  input.addEventListener("input", show);
  show();
}
