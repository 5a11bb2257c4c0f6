// A reader's wait for Python, one job at a time: a note, a bar that shows how far it has come, and Stop.

import { showMarkdown } from "./markdown.js";
import { explain, Stopped } from "./python.js";

export class Waiting {
  job = null;

  /** `root` holds the bar and Stop. The focus goes back to the button `start` when Stop is put away. */
  constructor(root, start, note) {
    const [bar, stop] = ["progress", ".mc-stop"].map((selector) => root.querySelector(selector));
    Object.assign(this, { root, start, note, bar, stop });
    stop.addEventListener("click", () => this.job?.abort(new Stopped("Stopped. Your code is still here.")));
  }

  /** Without `share`, the bar only shows that work is going on. */
  say(text, share) {
    showMarkdown(this.note, text);
    if (share === undefined) this.bar.removeAttribute("value");
    else this.bar.value = share;
  }

  /** The reply to `work(options)`, or undefined once the reader has been told why there is none. */
  async for(work) {
    if (this.job) return;
    this.job = new AbortController();
    this.root.ariaBusy = "true";
    this.bar.hidden = this.stop.hidden = false;
    this.say("Waiting for other code to finish…");
    const onProgress = (loaded) =>
      loaded < 1
        ? this.say("Loading Python, which is slow only the first time…", loaded)
        : this.say("Running…");
    try {
      const reply = await work({ signal: this.job.signal, onProgress });
      this.say("");
      return reply;
    } catch (error) {
      this.say(explain(error));
    } finally {
      if (document.activeElement === this.stop) this.start.focus();
      this.job = this.root.ariaBusy = null;
      this.bar.hidden = this.stop.hidden = true;
    }
  }
}
