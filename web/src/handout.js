// Open an assignment's handout in the page. It does what `open_paper` does in mccourse/assignment/handout.py.

import { strFromU8, strToU8, unzipSync } from "fflate";
import { save } from "./dom.js";
import { openPaper, reopenPaper } from "./paper.js";

const FORMAT = 1;
const MEMBER = "handout.json";
const LARGEST = 64 * 2 ** 20;
const OPENED_BY = "# Opened by: ";

class Refused extends Error {}

async function handoutIn(file) {
  if (file.size > LARGEST) throw new RangeError("too large");
  const bytes = new Uint8Array(await file.arrayBuffer());
  const filter = ({ name, originalSize }) => name === MEMBER && originalSize <= LARGEST;
  // Some browsers unpack a zip as they download it.
  const handout = JSON.parse(strFromU8(bytes[0] === 0x50 ? unzipSync(bytes, { filter })[MEMBER] : bytes));
  if (handout.format > FORMAT)
    throw new Refused(`${file.name} needs a newer edition of the book than this one.`);
  return handout;
}

const normalised = (student) => student.normalize("NFKC").trim().toLowerCase();

async function tag(student, salt) {
  const id = strToU8(normalised(student));
  const key = await crypto.subtle.importKey("raw", id, "PBKDF2", false, ["deriveBits"]);
  const hashing = { name: "PBKDF2", hash: "SHA-256", salt: strToU8(salt), iterations: 10_000 };
  const bytes = new Uint8Array(await crypto.subtle.deriveBits(hashing, key, 96));
  return [...bytes].map((byte) => byte.toString(16).padStart(2, "0")).join("");
}

async function paperOf(file, student) {
  if (!crypto.subtle)
    throw new Refused("This needs the page's address to start with https. Or use mclib open.");
  const handout = await handoutIn(file);
  const places = handout.papers[await tag(student, handout.salt)];
  if (!places) {
    throw new Refused(
      `${file.name} has no paper for the id "${student}". Check the id: it is the one in your course's ` +
        "gradebook. If you joined late, ask your instructor to add you and send the handout again.",
    );
  }
  const sign = (line) =>
    line === `${OPENED_BY}\n` ? `${OPENED_BY}${student.split(/\s+/).join(" ")}\n` : line;
  const cells = places.map((at) => ({ ...handout.cells[at], source: handout.cells[at].source.map(sign) }));
  return { name: handout.name, student: normalised(student), notebook: { ...handout.notebook, cells } };
}

export function connectHandout(form) {
  const [output, place] = [form.querySelector("output"), document.querySelector(".mc-paper")];
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const [file] = form.elements.handout.files;
    output.value = "";
    const paper = await paperOf(file, form.elements.student.value.trim()).catch((error) => {
      const damaged = `${file.name} is not a handout, or is damaged. Download handout.zip again.`;
      output.value = error instanceof Refused ? error.message : damaged;
    });
    if (!paper) return;
    if (event.submitter.name === "here") return openPaper(place, paper);
    save(`${paper.name}.ipynb`, JSON.stringify(paper.notebook, null, 1));
    output.value = `Your notebook has been downloaded as ${paper.name}.ipynb.`;
  });
  reopenPaper(place);
}
