// Python in a worker: started on first use, given one job at a time, and stopped by ending the worker.

import { edition } from "./course.js";

const WORKER = new URL(`python/worker.js?v=${edition}`, document.currentScript.src);

export const FROM_DISK = location.protocol === "file:";
const NEEDS_SERVER =
  "Browsers do not run Python in a page that was opened from disk. In the book's folder, run " +
  "`python -m http.server` (or `make book` in a checkout) and open http://localhost:8000. The browser keeps " +
  "answers apart for each address, so download yours here and load them there.";

export class Stopped extends Error {}

class Session {
  worker = new Worker(WORKER, { type: "module" });
  loaded = 0;
  ended = false;
  listeners = {};
  ready = this.reply();

  reply() {
    return new Promise((resolve, reject) => {
      this.reject = reject;
      this.worker.onerror = () => this.end(new Error("its files could not be fetched"));
      this.worker.onmessage = ({ data }) => {
        this.loaded = data.loaded ?? this.loaded;
        if (data.loaded) this.listeners.onProgress?.(data.loaded);
        else if (data.output) this.listeners.onOutput?.(data.output);
        else if (data.raised) reject(new Error(data.raised));
        else if (data.failure) this.end(new Error(data.failure));
        else resolve(data.result);
      };
    });
  }

  end(reason) {
    this.worker.terminate();
    this.ended = true;
    this.reject(reason);
  }
}

export class Python {
  #session = null;
  #queue = Promise.resolve();

  /** Begin loading, so that Python is ready by the time that it is needed. */
  warmUp() {
    if (FROM_DISK || this.#session?.ended === false) return;
    this.#session = new Session();
    this.#session.ready.catch(() => {}); // the first job reports it
  }

  /**
   * Call a function of python/page.py, or "module:function". `onProgress` gets the share of Python that has
   * loaded, and then 1 as the call begins. `onOutput` gets what the call emits. Aborting `signal`, or running for
   * longer than `seconds`, ends the worker and rejects.
   */
  call(name, args, options = {}) {
    const job = this.#queue.then(() => this.#do(name, args, options));
    this.#queue = job.catch(() => {});
    // A job that is still waiting for its turn stops at once too.
    return new Promise((resolve, reject) => {
      job.then(resolve, reject);
      options.signal?.addEventListener("abort", () => reject(options.signal.reason));
    });
  }

  async #do(name, args, { signal, seconds, onProgress, onOutput }) {
    signal?.throwIfAborted();
    if (FROM_DISK) throw new Stopped(NEEDS_SERVER);
    this.warmUp();
    const session = this.#session;
    const stop = () => session.end(signal.reason);
    let timer;
    signal?.addEventListener("abort", stop);
    try {
      session.listeners = { onProgress, onOutput };
      onProgress?.(session.loaded);
      await session.ready;
      onProgress?.(1);
      const late = () =>
        new Stopped(`Your code was stopped after ${seconds} seconds. Does a loop never end?`);
      if (seconds) timer = setTimeout(() => session.end(late()), seconds * 1000);
      session.worker.postMessage({ name, args });
      return await session.reply();
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener("abort", stop);
    }
  }
}

// Apart, so that nothing that a reader runs can change a mark, and stopping a check loses no cell's work.
export const forMarking = new Python();
export const forRunning = new Python();

export const explain = (error) =>
  error instanceof Stopped
    ? error.message
    : `Python stopped (${error.message}). Your work is still here, so try again.`;
