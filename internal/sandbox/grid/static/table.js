// Draws a window of a tab.

/** @import { Line, View } from "./api.js" */
/** @import { Selection } from "./selection.js" */

import { children, write } from "./dom.js";
import { drawGuides } from "./guides.js";

export const rowHeight = 28, narrowest = 96;
const widest = 340, characterWidth = 8, padding = 20;

/** @param {number} column counted from 0 @returns {string} */
export function columnName(column) {
  return (column >= 26 ? columnName(Math.floor(column / 26) - 1) : "") + String.fromCharCode(65 + (column % 26));
}

/** The width of the row numbers. @param {View} view */
export function gutter(view) {
  return String(view.height).length * characterWidth + padding;
}

export class Table {
  /** Columns only widen, so that they keep still. @type {number[]} */
  #widths = [];
  /** The most that a column can have and still fit the screen. */
  #room = widest;
  /** The text that was last drawn, by the ids of row and column. @type {Map<string, string>} */
  #drawn = new Map();
  /** @type {WeakMap<Element, Animation>} */
  #glows = new WeakMap();
  /** The row, the column or both that each element stands for. @type {WeakMap<EventTarget, {row: Line?, column: Line?}>} */
  #lines = new WeakMap();

  /** @param {HTMLElement} element */
  constructor(element) {
    this.element = element;
  }

  forget() {
    this.#widths = [];
    this.#drawn.clear();
  }

  /** @param {number} column */
  width(column) {
    return Math.min(this.#room, this.#widths[column] ?? narrowest);
  }

  /** What a click on an element selects. @param {EventTarget?} target */
  linesAt(target) {
    return target ? this.#lines.get(target) : undefined;
  }

  /** @param {View} view @param {Selection} selection @param {number} screenWidth */
  draw(view, selection, screenWidth) {
    const { rows, columns } = view;
    const [head, ...body] = children(this.element, rows.length && rows.length + 1, () => "tr");
    const before = this.#drawn;
    this.#drawn = new Map();
    this.#room = Math.max(narrowest, Math.min(widest, screenWidth - gutter(view)));
    rows.forEach((row, i) => {
      const [number, ...cells] = children(body[i], columns.length + 1, (at) => (at ? "td" : "th"));
      body[i].classList.toggle("frozen", row.index === view.frozen - 1);
      write(number, String(row.index + 1));
      number.dataset.row = String(row.index + 1);
      this.#standFor(number, row, null, selection);
      row.cells.forEach((cell, j) => {
        const td = cells[j], column = columns[j], key = `${row.id}:${column.id}`;
        write(td, cell.text);
        // A glow must not pass to another cell that scrolls into this element.
        if (td.dataset.key !== key) this.#glows.get(td)?.cancel();
        Object.assign(td.dataset, { key, cell: columnName(column.index) + (row.index + 1) });
        td.classList.toggle("number", !!cell.number);
        td.classList.toggle("bold", !!cell.bold);
        drawGuides(td, cell);
        this.#standFor(td, row, column, selection);
        const needed = cell.text.length * characterWidth + padding * (cell.dropdown ? 2 : 1);
        td.title = needed > this.#room ? cell.text : "";
        this.#widths[column.index] = Math.max(this.#widths[column.index] ?? narrowest, needed);
        this.#glowIfChanged(td, before, key, cell.text);
      });
    });
    if (head) this.#drawLetters(head, view, selection);
  }

  /** @param {HTMLElement} head @param {View} view @param {Selection} selection */
  #drawLetters(head, view, selection) {
    const [corner, ...letters] = children(head, view.columns.length + 1, () => "th");
    corner.style.width = `${gutter(view)}px`;
    view.columns.forEach((column, j) => {
      write(letters[j], columnName(column.index));
      letters[j].dataset.column = columnName(column.index);
      letters[j].style.width = `${this.width(column.index)}px`;
      this.#standFor(letters[j], null, column, selection);
    });
  }

  /**
   * The selection is drawn by ids, so that what looks selected is what an action will find.
   * @param {HTMLElement} element @param {Line?} row @param {Line?} column @param {Selection} selection
   */
  #standFor(element, row, column, selection) {
    this.#lines.set(element, { row, column });
    const inRow = !!row && row.id === selection.row?.id;
    const inColumn = !!column && column.id === selection.column?.id;
    element.classList.toggle("current", (inRow || !row) && (inColumn || !column));
    element.classList.toggle("band", (inRow && !selection.column) || (inColumn && !selection.row));
  }

  /** @param {HTMLElement} td @param {Map<string, string>} before @param {string} key @param {string} text */
  #glowIfChanged(td, before, key, text) {
    const place = td.dataset.cell ?? "";
    this.#drawn.set(key, text).set(place, text);
    // A row that was filled or replaced has a new id, so it is compared with what was in its place.
    if ((before.get(key) ?? before.get(place) ?? text) === text) return;
    this.#glows.get(td)?.cancel();
    this.#glows.set(td, td.animate({ backgroundColor: ["#f5c51899", "#f5c51800"] }, 1500));
  }
}
