// Shows a lab, and tells Python what the reader does. The same module serves the book's page and a notebook.

const STEPS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };
const FRAME_MS = 28;
const CALM_MS = 1000; // between pictures, for a reader who asks for less motion
const calm = matchMedia("(prefers-reduced-motion: reduce)");

/** Make the children of `shown` like those of `wanted`, keeping its elements, and so the focus and transitions. */
function patch(shown, wanted) {
  const next = [...wanted.childNodes];
  while (shown.childNodes.length > next.length) shown.lastChild.remove();
  next.forEach((node, place) => {
    const old = shown.childNodes[place];
    if (!old) shown.append(node);
    else if (old.nodeName !== node.nodeName || old.dataset?.run !== node.dataset?.run) old.replaceWith(node);
    else if (node.nodeType === Node.TEXT_NODE) old.data = node.data;
    else if (!old.isEqualNode(node)) {
      for (const { name } of [...old.attributes]) if (!node.hasAttribute(name)) old.removeAttribute(name);
      for (const { name, value } of node.attributes) {
        if (old.getAttribute(name) !== value) old.setAttribute(name, value);
      }
      const { value } = node;
      patch(old, node);
      if (old.dataset.set && !old.matches(":focus, :active")) old.value = value;
    }
  });
}

/** Replace what an element shows. */
export function draw(element, html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  patch(element, template.content);
}

/** Bring a lab's still picture to life. `ask(event)` promises Python's `{ html, running }`. */
export function connect(lab, ask) {
  const view = lab.querySelector(".mc-lab-view");
  const notice = lab.querySelector(".mc-lab-notice");
  const waiting = [];
  let [busy, running, visible, drawn, painted, latest] = [false, false, true, 0, null, null];

  // Drawing waits for the screen, so that Python can work on the next frame meanwhile.
  function show(html) {
    if (latest === null) {
      requestAnimationFrame(() => {
        draw(view, latest);
        latest = null;
      });
    }
    latest = html;
  }

  async function work() {
    if (busy) return;
    busy = true;
    try {
      while (waiting.length || (running && visible && !document.hidden && lab.isConnected)) {
        const began = performance.now();
        const event = waiting.shift() ?? { tick: true };
        const reply = await ask(event);
        running = reply.running;
        notice.textContent = "";
        if (!(event.tick && running && calm.matches && began - drawn < CALM_MS)) {
          show(reply.html);
          drawn = began;
        }
        const spare = began + FRAME_MS - performance.now();
        if (running && !waiting.length && spare > 0) await new Promise((wake) => setTimeout(wake, spare));
      }
    } catch (error) {
      running = false;
      waiting.length = 0;
      notice.textContent = error.message;
    }
    busy = false;
  }

  function send(event) {
    // Of a slider's positions, only the latest matters.
    if (event.set && waiting.at(-1)?.set === event.set) waiting.pop();
    waiting.push(event);
    work();
  }

  const place = (cell) => cell.dataset.at.split(",").map(Number);
  const cellOf = (event) => event.target.closest("[data-at]");

  view.addEventListener("click", (event) => {
    const button = event.target.closest("[data-press]");
    const cell = cellOf(event);
    if (button && !button.hasAttribute("aria-disabled")) send({ press: button.dataset.press });
    if (cell && !painted) send({ at: place(cell) });
    painted = null;
  });
  view.addEventListener("input", ({ target }) => {
    send({ set: target.dataset.set, value: target.type === "range" ? target.valueAsNumber : target.value });
  });

  // A mouse or a pen paints as it drags. A finger only taps, so that it can still scroll the page.
  view.addEventListener("pointerdown", (event) => {
    painted = event.pointerType !== "touch" && event.button === 0 ? cellOf(event) : null;
    if (painted) send({ at: place(painted) });
  });
  view.addEventListener("pointerover", (event) => {
    const cell = cellOf(event);
    if (!painted || !cell || cell === painted || !event.buttons) return;
    painted = cell;
    send({ at: place(cell), dragged: true });
  });

  view.addEventListener("keydown", (event) => {
    const cell = cellOf(event);
    const button = event.key in STEPS && view.querySelector(`[data-key=${event.key.slice(5)} i]`);
    if (button && !event.target.dataset.set) button.click();
    else if (cell && event.key in STEPS) {
      const to = place(cell).map((index, axis) => index + STEPS[event.key][axis]);
      cell.closest("svg").querySelector(`[data-at="${to}"]`)?.focus();
    } else if (cell && ["Enter", " "].includes(event.key)) send({ at: place(cell) });
    else return;
    event.preventDefault();
    event.stopPropagation();
  });

  new IntersectionObserver((entries) => {
    visible = entries.at(-1).isIntersecting;
    work();
  }).observe(lab);
  document.addEventListener("visibilitychange", work);
}

// anywidget's contract.
export default {
  render({ model, el }) {
    const pending = new Map();
    model.on("msg:custom", ({ id, ...reply }) => pending.get(id)?.(reply));
    el.innerHTML = model.get("still");
    el.dataset.lmSuppressShortcuts = "true"; // or JupyterLab takes the arrow keys for itself
    connect(el.firstElementChild, async (event) => {
      const id = Math.random();
      const reply = await new Promise((resolve) => {
        pending.set(id, resolve);
        model.send({ id, event });
      });
      pending.delete(id);
      if (reply.error) throw new Error(reply.error);
      return reply;
    });
  },
};
