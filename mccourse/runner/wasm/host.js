// Pyodide, with `read` and `write` for this process's standard input and output. The arguments are a task, the
// standard library, and for some tasks the library's archive and the memory that "warm" wrote for it.
//
//   compile   turn a zip of source into one of bytecode
//   snapshot  write the memory of a Python that has just started
//   warm      start from that snapshot, import NumPy and the library, and write the memory again
//   serve     start from that snapshot, take on the warm memory, and run a notebook

import { loadPyodide } from "./pyodide.mjs";

const [task, stdLibURL, library, warmMemory] = Deno.args;
const here = (name) => `${import.meta.dirname}/${name}`;
const SITE = "/site";
const STAMP_BYTES = 4096;
const discard = () => {};

const pyodide = await loadPyodide({
  indexURL: here(""),
  stdLibURL,
  env: { PYTHONHASHSEED: "0" },
  stdin: () => null,
  stdout: discard,
  stderr: discard,
  _makeSnapshot: task === "snapshot",
  _loadSnapshot: library ? Deno.readFileSync(here("snapshot")) : undefined,
});

function writeAll(bytes) {
  for (let done = 0; done < bytes.length; ) done += Deno.stdout.writeSync(bytes.subarray(done));
}

function readAll(file, bytes) {
  for (let done = 0; done < bytes.length; ) done += file.readSync(bytes.subarray(done));
  return bytes;
}

// Our archives are not compressed, so each file can be a view of the archive. Python's zipfile takes five times as long.
function unpack(path) {
  const zip = Deno.readFileSync(path);
  const view = new DataView(zip.buffer);
  for (let at = 0; view.getUint32(at, true) === 0x04034b50; ) {
    const nameEnd = at + 30 + view.getUint16(at + 26, true);
    const name = `${SITE}/${new TextDecoder().decode(zip.subarray(at + 30, nameEnd))}`;
    const start = nameEnd + view.getUint16(at + 28, true);
    at = start + view.getUint32(at + 18, true);
    pyodide.FS.mkdirTree(name.slice(0, name.lastIndexOf("/")));
    pyodide.FS.writeFile(name, zip.subarray(start, at), { canOwn: true });
  }
}

// Pyodide's snapshots cannot hold NumPy, whose compiled modules live partly outside Python's memory. But linked in
// the same order from the same snapshot, they land in the same places, and then the memory can simply be copied.
// The stamp lists those places.
function linkNumPy() {
  unpack(here("numpy.zip"));
  unpack(library);
  return new TextEncoder().encode(pyodide.runPython(`link_numpy("${SITE}")`).padEnd(STAMP_BYTES));
}

function takeOnWarmMemory(stamp) {
  const file = Deno.openSync(warmMemory);
  const size = file.statSync().size - STAMP_BYTES;
  if (readAll(file, new Uint8Array(STAMP_BYTES)).every((byte, at) => byte === stamp[at])) {
    if (pyodide._module.HEAPU8.length < size) pyodide._module.growMemory(size);
    readAll(file, pyodide._module.HEAPU8.subarray(0, size));
  }
  file.close();
}

function runWithPipes(call) {
  const buffer = new Uint8Array(2 ** 16);
  pyodide.registerJsModule("host", {
    pid: Deno.pid,
    read: (most) => buffer.subarray(0, Deno.stdin.readSync(buffer.subarray(0, most)) ?? 0),
    write: (bytes) => Deno.stdout.writeSync(bytes.toJs()),
  });
  pyodide.runPython(call);
}

if (!library) pyodide.runPython(Deno.readTextFileSync(here("guest.py")));
if (task === "compile") {
  pyodide.FS.writeFile("packing.py", Deno.readFileSync(here("packing.py")));
  runWithPipes("compile_archive()");
} else if (task === "snapshot") {
  writeAll(pyodide.makeMemorySnapshot());
} else if (task === "warm") {
  writeAll(linkNumPy());
  pyodide.runPython("warm_up()");
  writeAll(pyodide._module.HEAPU8);
} else {
  takeOnWarmMemory(linkNumPy());
  runWithPipes("serve()");
}
Deno.exit(0);
