// What every page has: a choice of theme, an outline that follows the reader, and wide things that scroll.

export function offerThemes() {
  const root = document.documentElement;
  const button = document.querySelector(".mc-theme");
  const system = matchMedia("(prefers-color-scheme: dark)");
  const isDark = () => (root.dataset.theme ? root.dataset.theme === "dark" : system.matches);
  button.setAttribute("aria-pressed", isDark());
  button.addEventListener("click", () => {
    const dark = !isDark();
    // Going back to the system's theme also goes back to following it.
    root.dataset.theme = dark === system.matches ? "" : dark ? "dark" : "light";
    button.setAttribute("aria-pressed", dark);
    localStorage.setItem("mc-theme", root.dataset.theme);
  });
}

export function followOutline() {
  const links = [...document.querySelectorAll(".mc-outline > ul > li > ul > li > a")];
  const observer = new IntersectionObserver(
    (entries) => {
      const reading = entries.findLast((entry) => entry.isIntersecting);
      if (!reading) return;
      for (const link of links) link.ariaCurrent = sectionOf(link) === reading.target ? "location" : null;
    },
    { rootMargin: "-20% 0px -79% 0px" },
  );
  for (const link of links) observer.observe(sectionOf(link));
}

const sectionOf = (link) => document.getElementById(decodeURIComponent(link.hash.slice(1)));

/** Tables, code and equations scroll on their own, and take the keyboard's focus only while they need to. */
export function makeWideThingsScroll() {
  for (const table of document.querySelectorAll("main table")) {
    const frame = document.createElement("div");
    frame.className = "mc-scroll";
    table.replaceWith(frame);
    frame.append(table);
  }
  const showMore = (box) =>
    box.toggleAttribute("data-more", box.scrollLeft + box.clientWidth < box.scrollWidth - 1);
  const measure = (box) => {
    if (box.scrollWidth > box.clientWidth) box.tabIndex = 0;
    else box.removeAttribute("tabindex");
    showMore(box);
  };
  const observer = new ResizeObserver((entries) => {
    for (const { target } of entries) measure(target);
  });
  for (const box of document.querySelectorAll("main :is(.mc-scroll, pre, div.math)")) {
    observer.observe(box);
    box.addEventListener("scroll", () => showMore(box), { passive: true });
  }
}

/** A figure's hidden frames would otherwise be fetched only as its control is moved, and flicker. */
export function fetchFramesAhead() {
  const observer = new IntersectionObserver((entries) => {
    for (const { target } of entries.filter(({ isIntersecting }) => isIntersecting)) {
      for (const frame of target.querySelectorAll("img")) frame.loading = "eager";
    }
  });
  for (const figure of document.querySelectorAll(".mc-figure:has(.mc-controls)")) observer.observe(figure);
}

/** For screens that have no room for the outline. */
export function listSectionsInContents() {
  const contents = document.querySelector(".mc-contents");
  const sections = document.querySelector(".mc-outline > ul > li > ul")?.cloneNode(true);
  if (sections) contents.querySelector("a.current")?.after(sections);
  // On a phone the contents are a drawer, which would cover the section that the reader has chosen.
  contents.addEventListener("click", ({ target }) => {
    if (target.closest("a") && contents.matches(":popover-open")) contents.hidePopover();
  });
}
