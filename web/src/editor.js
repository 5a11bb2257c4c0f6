import { defaultKeymap, history, historyKeymap, indentWithTab } from "@codemirror/commands";
import { pythonLanguage } from "@codemirror/lang-python";
import { bracketMatching, indentOnInput, indentUnit, syntaxHighlighting } from "@codemirror/language";
import { Annotation, EditorState, StateEffect, StateField, Transaction } from "@codemirror/state";
import { Decoration, EditorView, keymap, lineNumbers } from "@codemirror/view";
import { highlightCode, tagHighlighter, tags } from "@lezer/highlight";
import { element } from "./dom.js";

// Pygments' class names, so that code looks the same in the text and in the editor.
const HIGHLIGHTER = tagHighlighter([
  { tag: [tags.keyword, tags.bool], class: "k" },
  { tag: tags.string, class: "s" },
  { tag: tags.number, class: "m" },
  { tag: tags.comment, class: "c" },
  { tag: [tags.function(tags.definition(tags.variableName)), tags.className], class: "nf" },
]);

const NOT_TYPED = Annotation.define();

const setFault = StateEffect.define();
const faultyLine = StateField.define({
  create: () => Decoration.none,
  update(marks, { effects, docChanged, newDoc }) {
    const effect = effects.find((each) => each.is(setFault));
    if (!effect) return docChanged ? Decoration.none : marks;
    if (!effect.value || effect.value > newDoc.lines) return Decoration.none;
    return Decoration.set(Decoration.line({ class: "mc-fault" }).range(newDoc.line(effect.value).from));
  },
  provide: (field) => EditorView.decorations.from(field),
});

/** An editor in `parent`. `onEdit` gets the text after each change that the learner makes. */
export function createEditor(parent, { attributes, onEdit, onRun, onCheck = onRun, numbered = true }) {
  const handled = (action) => () => {
    action();
    return true;
  };
  const view = new EditorView({
    parent,
    extensions: [
      numbered ? lineNumbers() : [],
      faultyLine,
      matchMedia("(min-width: 48rem)").matches ? EditorView.lineWrapping : [],
      history(),
      pythonLanguage,
      syntaxHighlighting(HIGHLIGHTER),
      bracketMatching(),
      indentOnInput(),
      indentUnit.of("    "),
      EditorState.tabSize.of(4),
      EditorView.contentAttributes.of({ tabindex: "0", ...attributes }),
      keymap.of([
        { key: "Mod-Enter", run: handled(onCheck) },
        { key: "Shift-Enter", run: handled(onRun) },
        indentWithTab,
        ...defaultKeymap,
        ...historyKeymap,
      ]),
      EditorView.updateListener.of(({ docChanged, transactions, state }) => {
        if (docChanged && !transactions.some((each) => each.annotation(NOT_TYPED))) onEdit(String(state.doc));
      }),
    ],
  });
  // Tab indents only once the learner is working here. Someone who is tabbing through the page passes on.
  view.contentDOM.addEventListener("keyup", ({ key }) => {
    if (key !== "Tab" && key !== "Shift" && key !== "Escape") view.setTabFocusMode(false);
  });
  view.contentDOM.addEventListener("pointerdown", () => view.setTabFocusMode(false));
  view.contentDOM.addEventListener("blur", () => view.setTabFocusMode(true));
  view.setTabFocusMode(true);

  return {
    focus: () => view.focus(),
    /** Mark the line of an error, or with null none, until the next edit. */
    markFault: (line) => view.dispatch({ effects: setFault.of(line) }),
    show(text) {
      if (text === String(view.state.doc)) return;
      const changes = { from: 0, to: view.state.doc.length, insert: text };
      // Undo can bring back an answer that was replaced, but must not go back to an empty editor.
      const undoable = Transaction.addToHistory.of(view.state.doc.length > 0);
      view.dispatch({ changes, annotations: [NOT_TYPED.of(true), undoable] });
    },
  };
}

/** Python source as a coloured block that is not editable. */
export function codeBlock(source) {
  const block = element("pre", { className: "highlight", tabIndex: 0 });
  const put = (textContent, className) => block.append(element("span", { textContent, className }));
  highlightCode(source, pythonLanguage.parser.parse(source), HIGHLIGHTER, put, () => block.append("\n"));
  return block;
}
