// Connects keys, clicks and the clipboard to the sheet, and keeps refreshing it.

import { putRow, takeRows } from "./clipboard.js";
import { byId } from "./dom.js";
import { controlAt, menu } from "./guides.js";
import { scroller } from "./scroller.js";
import * as sheet from "./sheet.js";
import { advise, hasNotice, notify, picker } from "./surround.js";

const refreshEvery = 150;
const { editor, table } = sheet;

/** @param {KeyboardEvent} event @returns {(() => void) | undefined} */
function binding({ key, shiftKey, ctrlKey, metaKey, altKey }) {
  const far = ctrlKey || metaKey, sign = shiftKey ? -1 : 1, reach = far ? Infinity : 1;
  const move = (/** @type {number} */ down, /** @type {number} */ right) => () => sheet.move(down, right);
  const arrows = { ArrowUp: move(-reach, 0), ArrowDown: move(reach, 0), ArrowLeft: move(0, -reach), ArrowRight: move(0, reach) };
  // Someone who types on after their row has gone must not tab into another.
  const tab = () => sheet.hasSelection() && sheet.advance(0, sign);
  /** @type {Record<string, () => void>} */
  const whileEditing = {
    ...(editor.isAmending ? {} : arrows),
    Tab: tab,
    Enter: altKey ? () => editor.addLine() : () => sheet.advance(sign, 0),
    Escape: sheet.cancel,
  };
  /** @type {Record<string, () => void>} */
  const otherwise = {
    ...arrows,
    Tab: tab,
    Enter: sheet.amend,
    F2: sheet.amend,
    Delete: sheet.clear,
    Backspace: sheet.clear,
    Escape: escape,
    PageUp: move(-sheet.rowsInPage(), 0),
    PageDown: move(sheet.rowsInPage(), 0),
    Home: move(far ? -Infinity : 0, -Infinity),
    End: move(far ? Infinity : 0, Infinity),
  };
  return (editor.isOpen ? whileEditing : otherwise)[key];
}

/** Closes a dropdown or dismisses a notice, or else frees the Tab key to reach the buttons. */
function escape() {
  if (sheet.closeDropdown()) return;
  if (hasNotice()) notify("");
  else editor.element.blur();
}

/** @param {Event} event */
const dataOf = (event) => /** @type {HTMLElement} */ (event.target).dataset;

editor.element.addEventListener("keydown", (event) => {
  const run = event.isComposing ? undefined : binding(event);
  if (run) event.preventDefault();
  run?.();
});
// Some keyboards send the line break of an Enter even when its key event was cancelled.
editor.element.addEventListener("beforeinput", (event) => event.inputType === "insertLineBreak" && event.preventDefault());
editor.element.addEventListener("input", sheet.type);
editor.element.addEventListener("copy", (event) => {
  if (editor.isOpen || !event.clipboardData) return;
  event.preventDefault();
  const cells = sheet.cellsSelected();
  if (cells) putRow(event.clipboardData, cells);
  else advise("Select a cell or a row to copy.");
});
editor.element.addEventListener("paste", (event) => {
  if (editor.isOpen || !event.clipboardData) return;
  event.preventDefault();
  const rows = takeRows(event.clipboardData);
  if (rows.length > 0) sheet.paste(rows);
});

// A click does not scroll, or the second of a double click would land on another cell.
table.element.addEventListener("mousedown", (event) => {
  event.preventDefault();
  const lines = table.linesAt(event.target);
  if (lines) {
    notify("");
    const control = controlAt(event);
    sheet.select(lines);
    if (control === "dropdown") sheet.openDropdown();
    if (control === "box") sheet.tick();
  }
  editor.focus();
});
table.element.addEventListener("dblclick", (event) => controlAt(event) || sheet.amend());
menu.addEventListener("click", ({ target }) => {
  if (target instanceof HTMLButtonElement) sheet.pick(target.textContent ?? "");
  editor.focus();
});
byId("actions").addEventListener("click", (event) => {
  const { verb } = dataOf(event);
  if (!verb) return;
  notify("");
  sheet.press(verb);
  editor.focus();
});
byId("tabs").addEventListener("click", (event) => {
  const { tab } = dataOf(event);
  if (tab) sheet.open({ tab });
  editor.focus();
});
picker.addEventListener("change", () => {
  sheet.open({ spreadsheet: picker.value });
  editor.focus();
});
for (const id of ["dismiss", "expand"]) byId(id).addEventListener("click", () => editor.focus());
scroller.addEventListener("scroll", sheet.refresh);
addEventListener("hashchange", sheet.openAddress);

for (;;) {
  await sheet.refresh();
  await new Promise((resolve) => setTimeout(resolve, refreshEvery));
}
