import { connectCells } from "./cells.js";
import { connectChapterDownload, connectFiles } from "./files.js";
import { connectHandout } from "./handout.js";
import { connectLab, playRecording } from "./labs.js";
import {
  fetchFramesAhead,
  followOutline,
  listSectionsInContents,
  makeWideThingsScroll,
  offerThemes,
} from "./page.js";
import { showProgress } from "./progress.js";
import { QuestionView, views } from "./question.js";
import { connectReview, showDue } from "./review.js";
import { connectScratch } from "./scratch.js";
import { connectSearch } from "./search.js";
import { presentSlides } from "./slides.js";
import { read } from "./store.js";

const all = (selector) => [...document.querySelectorAll(selector)];

offerThemes();
followOutline();
listSectionsInContents();
fetchFramesAhead();
makeWideThingsScroll();
showProgress();
showDue();

for (const form of all("form.mc-question")) views.set(form.dataset.question, new QuestionView(form));
connectCells();
for (const lab of all("[data-lab]")) connectLab(lab);
for (const figure of all(".mc-recording")) playRecording(figure);
for (const pad of all(".mc-scratch")) connectScratch(pad);
for (const form of all("form.mc-handout")) connectHandout(form);
for (const panel of all(".mc-answers:has(.mc-download)")) connectFiles(panel);
for (const link of all(".mc-downloads a[href$='.ipynb']")) connectChapterDownload(link);
document.querySelector(".mc-check-all")?.addEventListener("click", () => {
  for (const view of views.values()) if (!view.question.quick && read(view.id).value) view.check();
});
for (const panel of all(".mc-due")) connectReview(panel);
for (const form of all(".mc-search")) connectSearch(form);
if (new URLSearchParams(location.search).has("slides")) presentSlides(document.querySelector(".body"));
