// Keeps the window fresh, and carries out moves and actions. An action names its row and column by the ids
// that were selected when it was made, so it finds those or is refused.

/** @import { Line, Place, View } from "./api.js" */
/** @import { Selection } from "./selection.js" */

import { describe, emptyView, fetchView, post } from "./api.js";
import { byId } from "./dom.js";
import { Editor } from "./editor.js";
import { drawMenu } from "./guides.js";
import { fitScrollBars, pageRows, scrollToColumn, scrollToRow, scroller, visibleBlock } from "./scroller.js";
import { asRequest, drawnNeighbor, follow, idsAfter, nothing, selectedCells } from "./selection.js";
import { advise, drawChoices, drawSelection, hasNotice, notify, showState } from "./surround.js";
import { Table } from "./table.js";

/** How much of the text that could not be saved a notice repeats. */
const longestEcho = 1000;

export const table = new Table(byId("cells"));
export const editor = new Editor(/** @type {HTMLTextAreaElement} */ (byId("editor")));

let view = emptyView;
let selection = nothing;
/** Where the arrows start from when nothing is selected. */
let lastPlace = { row: 0, column: 0 };
/** Whether the selection was taken from the person, who may be typing on without looking. */
let isLost = false;
/** The selection whose dropdown is open. @type {Selection?} */
let choosing = null;
/** Requests go one at a time, in the order that they were made, so each can use the lines that those before it have named. */
let queue = Promise.resolve();
let viewsAsked = 0, viewsAnswered = 0;

export const rowsInPage = () => pageRows(view);
export const cellsSelected = () => selectedCells(selection, view);
export const hasSelection = () => selection !== nothing;
const isCell = () => !!selection.row && !!selection.column;
const wantedPlace = () => location.hash.slice(1) || location.search;

export async function refresh() {
  const place = wantedPlace(), asked = asRequest(selection), turn = ++viewsAsked;
  const query = new URLSearchParams(place);
  for (const [name, value] of Object.entries({ ...visibleBlock(view), ...asked })) query.set(name, String(value));
  let fresh;
  try {
    fresh = await fetchView(query);
  } catch (error) {
    showState("Not connected", `Cannot read the sandbox: ${describe(error)}. Is it still running?`);
    return;
  }
  if (turn < viewsAnswered || place !== wantedPlace()) return;
  viewsAnswered = turn;
  if (fresh.spreadsheet !== view.spreadsheet || fresh.tab !== view.tab) {
    lose("the tab is no longer there");
    lastPlace = { row: 0, column: 0 };
    table.forget();
  }
  view = fresh;
  const gone = follow(selection, asked, view);
  if (gone) lose(`the ${gone} is no longer in the tab`);
  showState(view.hints ? "Live · edits send hints" : "Live · no webhook", view.hintError ?? "");
  drawChoices(view);
  draw();
}

function draw() {
  const entries = cellsSelected()?.map((cell) => (isCell() ? cell.entry : cell.text)) ?? [];
  drawSelection(selection, editor.isOpen ? editor.text : entries.filter(Boolean).join("  ·  "));
  fitScrollBars(view);
  table.draw(view, selection, scroller.clientWidth);
  /** @type {HTMLElement?} */
  const current = table.element.querySelector("td.current");
  editor.drawOn(current);
  const hasChoices = view.row?.id === selection.row?.id && view.column?.id === selection.column?.id;
  drawMenu(choosing === selection && hasChoices && !editor.isOpen ? current : null, view.choices);
}

/** Selects nothing, and not whatever has taken the selection's place. @param {string} reason */
function lose(reason) {
  if (!hasSelection()) return;
  const typed = editor.close();
  if (typed === undefined) advise(`Nothing is selected, because ${reason}.`);
  else refuse(reason, typed);
  deselect();
  isLost = true;
}

function deselect() {
  lastPlace = { row: selection.row?.index ?? 0, column: selection.column?.index ?? 0 };
  selection = nothing;
  isLost = false;
}

/** @param {string} reason @param {string} [typed] */
function refuse(reason, typed) {
  const echo = typed ? ` (you typed: ${typed.slice(0, longestEcho)})` : "";
  notify(`Not done: ${reason}${echo}`);
}

/** Shows what the address asks for. */
export function openAddress() {
  commit();
  deselect();
  notify("");
  scroller.scrollTo(0, 0);
  draw();
  refresh();
}

/** @param {Partial<Place>} place */
export function open({ spreadsheet = view.spreadsheet, tab = "" }) {
  history.pushState(null, "", `#${new URLSearchParams({ spreadsheet, tab })}`);
  openAddress();
}

/** @param {Selection} lines */
export function select(lines) {
  commit();
  selection = { ...lines };
  // Until now, the page may have been showing whichever tab first had values.
  const hash = `#${new URLSearchParams({ spreadsheet: view.spreadsheet, tab: view.tab })}`;
  if (location.hash !== hash) history.replaceState(null, "", hash);
  draw();
  if (!cellsSelected()) refresh();
}

/** @param {boolean} [toTop] whether a frozen row, which is always in view, brings back the top of the tab */
function reveal(toTop = false) {
  const { row, column } = selection;
  if (row && (toTop || row.index >= view.frozen)) scrollToRow(view, row.index);
  if (column) scrollToColumn(view, column.index, table);
}

/**
 * Sends a request after all earlier ones. If it names a line, that is filled in, or deselected should the request fail.
 * @param {"act" | "step"} path @param {Selection} needs @param {() => object} request @param {{names?: Line, typed?: string}} options
 */
function enqueue(path, needs, request, { names, typed }) {
  const place = view;
  queue = queue.then(async () => {
    const isSelected = () => names === selection.row || names === selection.column;
    try {
      if (needs.row?.id === 0) throw new Error("the row is no longer in the tab");
      if (needs.column?.id === 0) throw new Error("the column is no longer in the tab");
      const line = await post(path, place, request());
      if (names) Object.assign(names, line);
    } catch (error) {
      if (path === "act") refuse(describe(error), typed);
      if (isSelected()) lose(describe(error));
    }
    await refresh();
    if (isSelected()) reveal();
  });
}

/**
 * Returns the line at a distance from the selected one. If that is not drawn, the sandbox names it later.
 * @param {"row" | "column"} axis @param {number} distance @returns {Line}
 */
function lineAt(axis, distance) {
  const across = axis === "column", from = selection[axis];
  const drawn = across ? view.columns : view.rows, count = across ? view.width : view.height;
  if (from && distance === 0) return from;
  const start = from?.index ?? (hasSelection() ? 0 : lastPlace[axis]);
  const index = Math.max(0, Math.min(start + distance, count - 1));
  const seen = from ? drawnNeighbor(drawn, from, distance) : drawn.find((line) => line.index === index);
  if (seen) return seen;
  const line = { index, id: 0 };
  const step = from ? { from, distance: Math.max(-count, Math.min(distance, count)) } : { distance: index };
  enqueue("step", { ...nothing, [axis]: from }, () => ({ across, ...step }), { names: line });
  return line;
}

/** @param {number} down @param {number} right */
export function move(down, right) {
  if (!view.tab) return;
  if (!hasSelection()) {
    if (isLost && hasNotice()) return;
    notify("");
  }
  commit();
  select({ row: lineAt("row", down), column: lineAt("column", right) });
  reveal(down !== 0);
}

/** Moves on as Enter and Tab do, but never onto the cell that was just edited, which the next keys would overwrite. @param {number} down @param {number} right */
export function advance(down, right) {
  const { row, column } = selection;
  if (!editor.isOpen || !row || !column) return move(down, right);
  if (down > 0 && row.index >= view.height - 1) return press("insertBelow");
  const nextColumn = column.index + right;
  if (row.index + down >= 0 && nextColumn >= 0 && nextColumn < view.width) return move(down, right);
  commit();
  lose("the tab ends there");
  draw();
}

/** @param {Selection} target @param {{verb: string, text?: string} & Record<string, unknown>} action @param {Line} [makes] */
function act(target, action, makes) {
  enqueue("act", target, () => ({ ...action, ...asRequest(target) }), { names: makes, typed: action.text });
}

/** Does what a button says. @param {string} verb */
export function press(verb) {
  const { row, column } = selection;
  commit();
  if (verb.startsWith("sort")) {
    if (column) act({ row: null, column }, { verb });
  } else if (row && verb === "deleteRow") {
    reveal();
    act({ row, column: null }, { verb });
    // The row that moves up was not chosen, so a second click must not find it selected.
    deselect();
    draw();
  } else if (row) {
    const inserted = { index: row.index + Number(verb === "insertBelow"), id: 0 };
    act({ row, column: null }, { verb }, inserted);
    select({ row: inserted, column: lineAt("column", 0) });
  }
}

/** @param {string[][]} cells */
export function paste(cells) {
  const { row } = selection;
  if (!row) return advise("Select a cell or a row to paste into.");
  const column = lineAt("column", 0);
  const width = cells.reduce((most, texts) => Math.max(most, texts.length), 0);
  const nextRowIds = idsAfter(view.rows, row, cells.length - 1), nextColumnIds = idsAfter(view.columns, column, width - 1);
  // What is pasted may be another record, which gets another id.
  const pasted = { index: row.index, id: 0 };
  act({ row, column }, { verb: "paste", cells, nextRowIds, nextColumnIds }, pasted);
  select({ row: pasted, column });
}

export function clear() {
  if (!isCell()) return advise("Select a cell to clear.");
  reveal();
  act(selection, { verb: "type", text: "" });
}

export function openDropdown() {
  choosing = selection;
  refresh();
}

/** Closes the dropdown, and reports whether it was open. */
export function closeDropdown() {
  const wasOpen = choosing === selection;
  choosing = null;
  draw();
  return wasOpen;
}

/** Enters a choice in the selected cell. @param {string} text */
export function pick(text) {
  closeDropdown();
  act(selection, { verb: "type", text });
}

export function tick() {
  pick(cellsSelected()?.[0].ticked ? "FALSE" : "TRUE");
}

/** Takes in what has been typed. */
export function type() {
  if (isCell()) {
    editor.open();
    reveal();
  } else {
    editor.close();
    advise("Select a cell to type in.");
  }
  draw();
}

/** Opens the editor on the cell's own entry. */
export function amend() {
  const cells = cellsSelected();
  if (!isCell() || !cells || editor.isOpen) return;
  editor.open(cells[0].entry);
  reveal();
  draw();
}

function commit() {
  const text = editor.close();
  if (text !== undefined) act(selection, { verb: "type", text });
  draw();
}

export function cancel() {
  editor.close();
  draw();
}
