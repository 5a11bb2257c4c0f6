// Data that only some readers need comes as a script, because a page that was opened from disk cannot fetch.

import { edition } from "./course.js";

const loading = new Map();

/** Run a script once. `path` is from the root of the site. */
export function loadScript(path) {
  if (!loading.has(path)) {
    const script = document.createElement("script");
    script.src = `${document.documentElement.dataset.content_root}${path}?${edition}`;
    loading.set(
      path,
      new Promise((resolve, reject) => {
        script.onload = resolve;
        script.onerror = () => {
          loading.delete(path);
          reject(new Error("This could not be loaded. Check your connection, and try again."));
        };
      }),
    );
    document.head.append(script);
  }
  return loading.get(path);
}
