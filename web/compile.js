// Compile Python for the browser, whose Python is not the build's. Reads {target: [name, source]} as JSON from
// standard input, and writes each .pyc file to its target.
import { readFile, rename, writeFile } from "node:fs/promises";
import { text } from "node:stream/consumers";
import { loadPyodide } from "pyodide";

const pyodide = await loadPyodide();
pyodide.runPython(await readFile(new URL("../mccourse/runner/wasm/packing.py", import.meta.url), "utf8"));
const bytecode = pyodide.globals.get("bytecode");
for (const [target, [name, source]] of Object.entries(JSON.parse(await text(process.stdin)))) {
  await writeFile(`${target}.${process.pid}`, bytecode(name, source).toJs());
  await rename(`${target}.${process.pid}`, target);
}
