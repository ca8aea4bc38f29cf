// Draws a cell's checkbox, dropdown and conditional colors.

/** @import { Cell } from "./api.js" */

import { byId, children, write } from "./dom.js";

/** How far from a cell's right edge a click opens its dropdown, and how far from its middle one ticks its box. */
const arrowWidth = 24, boxReach = 12;

export const menu = byId("choices");

/** @param {HTMLElement} td @param {Cell} cell */
export function drawGuides(td, cell) {
  td.classList.toggle("dropdown", !!cell.dropdown);
  td.classList.toggle("box", !!cell.box);
  td.classList.toggle("ticked", !!cell.ticked);
  td.style.backgroundColor = cell.fill ?? "";
  // The page's own ink may be too light for a fill that was chosen for black text.
  td.style.color = cell.ink ?? (cell.fill ? "#000" : "");
}

/** Says which of a cell's controls a click has hit. @param {MouseEvent} event */
export function controlAt({ target, clientX }) {
  const td = /** @type {HTMLElement} */ (target), { left, right } = td.getBoundingClientRect();
  if (td.classList.contains("dropdown") && right - clientX <= arrowWidth) return "dropdown";
  if (td.classList.contains("box") && Math.abs(clientX - (left + right) / 2) <= boxReach) return "box";
  return "";
}

/** Shows choices under a cell, or above it if there is no room. @param {HTMLElement?} td @param {string[]} choices */
export function drawMenu(td, choices) {
  menu.hidden = !td || choices.length === 0;
  if (!td) return;
  children(menu, choices.length, () => "button").forEach((button, i) => write(button, choices[i]));
  const below = td.offsetTop + td.offsetHeight, fits = below + menu.offsetHeight <= (menu.parentElement?.clientHeight ?? 0);
  const top = fits ? below : Math.max(0, td.offsetTop - menu.offsetHeight);
  Object.assign(menu.style, { left: `${td.offsetLeft}px`, top: `${top}px`, minWidth: `${td.offsetWidth}px` });
}
