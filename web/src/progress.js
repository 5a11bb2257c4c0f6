// Marks so far: beside each chapter in the contents, and wherever a page has a `.mc-tally`.

import { chapters, find, graded } from "./course.js";
import { element } from "./dom.js";
import { rounded } from "./marking.js";
import * as store from "./store.js";

function scoreOf(chapter) {
  return rounded(graded(chapter).reduce((sum, question) => sum + (store.resultOf(question)?.score ?? 0), 0));
}

function badgeOf(chapter) {
  const links = [...document.querySelectorAll(".mc-contents li a")];
  const link = links.find(({ pathname }) => pathname.endsWith(`/${chapter.chapter}.html`));
  return link?.appendChild(element("span", { className: "mc-badge" }));
}

export function showProgress() {
  for (const chapter of chapters) {
    const badge = badgeOf(chapter);
    const show = () => {
      const score = scoreOf(chapter);
      const open = graded(chapter).filter((question) => store.resultOf(question)?.score === null);
      const unjudged = open.reduce((sum, { points }) => sum + points, 0);
      if (badge) badge.textContent = score ? `${score}/${chapter.max_score}` : "";
      for (const tally of document.querySelectorAll(`.mc-tally[data-chapter="${chapter.chapter}"]`)) {
        tally.querySelector("progress").value = score;
        tally.querySelector(".mc-score").textContent = score;
        tally.querySelector(".mc-unjudged").textContent = unjudged
          ? `, with ${unjudged} not judged here`
          : "";
      }
    };
    store.watch((id) => find(id)?.chapter === chapter && show());
    show();
  }
}
