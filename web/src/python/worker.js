// Runs beside Pyodide's own files. Messages out are {loaded}, {output}, {result}, {raised} or {failure}.

import { unzipSync } from "fflate";
import glue from "./page.py";
import { loadPyodide } from "./pyodide.mjs";

const STAGES = 4;
const SIGINT = 2;
let stage = 0;

function counted(value) {
  postMessage({ loaded: ++stage / (STAGES + 1) });
  return value;
}

async function download(name) {
  const response = await fetch(new URL(name + location.search, location.href));
  if (!response.ok) throw new Error(`${name} could not be fetched`);
  return counted(unzipSync(new Uint8Array(await response.arrayBuffer())));
}

// Python reads the first cell of its interrupt buffer as it runs. A page cannot write there unless its server
// sends special headers, so this buffer looks at the clock instead.
let deadline = Number.POSITIVE_INFINITY;
let reads = 0;
const clock = {
  get 0() {
    if (++reads % 64 || performance.now() < deadline) return 0;
    deadline = performance.now() + 100; // again, in case the code catches it
    return SIGINT;
  },
  set 0(_) {},
};

async function start() {
  const [pyodide, ...archives] = await Promise.all([
    // The grader fixes this seed too, so that the order of a set cannot change a mark.
    loadPyodide({ env: { PYTHONHASHSEED: "0" } }).then(counted),
    download("numpy.zip"),
    download("mclib.zip"),
  ]);
  const packages = pyodide.runPython("import site; site.getsitepackages()[0]");
  for (const [name, content] of archives.flatMap(Object.entries)) {
    pyodide.FS.mkdirTree(`${packages}/${name.replace(/[^/]*$/, "")}`);
    if (!name.endsWith("/")) pyodide.FS.writeFile(`${packages}/${name}`, content, { canOwn: true });
  }
  pyodide.registerJsModule("host", {
    emit: (event) => postMessage({ output: JSON.parse(event) }),
    alarm(seconds) {
      deadline = performance.now() + 1000 * seconds;
      pyodide.setInterruptBuffer(seconds ? clock : undefined);
    },
  });
  pyodide.runPython(glue);
  counted(pyodide.runPython("import numpy"));
  return pyodide.globals.get("call");
}

const lastLine = (error) => String(error.message).trim().split("\n").at(-1);

start().then(
  (call) => {
    self.onmessage = ({ data: { name, args } }) => {
      try {
        const given = args.map((each) => (each instanceof Uint8Array ? each : JSON.stringify(each ?? null)));
        postMessage({ result: JSON.parse(call(name, ...given)) });
      } catch (error) {
        postMessage({ [error.name === "PythonError" ? "raised" : "failure"]: lastLine(error) });
      }
    };
    postMessage({ result: "ready" });
  },
  (error) => postMessage({ failure: lastLine(error) }),
);
