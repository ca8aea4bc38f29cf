// What tells one sync from another. Two may have the same tab and table, in other spreadsheets and databases.

import {make} from './dom.js';

/**
 * Is the same after a restart, unlike a sync's id.
 * @param {Sync} sync
 */
export const identityOf = (sync) => JSON.stringify([sync.spreadsheet, sync.namedTab, sync.address, sync.database, sync.table]);

/**
 * Has all that the names below are made of.
 * @param {Sync} sync
 */
export const namesOf = (sync) => [identityOf(sync), sync.tab, sync.spreadsheetTitle, sync.link, sync.zone];

/** @param {Sync} sync */
const arrowOf = (sync) => (sync.report ? ' ← ' : ' ⇄ ');

/**
 * Names a sync in one line of text.
 * @param {Sync} sync
 */
export const labelOf = (sync) => `${sync.tab}${arrowOf(sync)}${sync.qualifiedTable} (${sync.spreadsheetTitle || sync.spreadsheet})`;

/**
 * Names the tab and the table.
 * @param {Sync} sync
 */
export function pairOf(sync) {
  const tab = make('bdi', '', sync.tab);
  return sync.table ? [tab, make('span', 'quiet', arrowOf(sync)), make('code', '', sync.qualifiedTable)] : [tab];
}

/**
 * Names the spreadsheet, with a link, and the database or the pod.
 * @param {Sync} sync
 */
export function placesOf(sync) {
  const link = make('a', '', sync.spreadsheetTitle || sync.spreadsheet);
  Object.assign(link, {href: sync.link, target: '_blank', rel: 'noreferrer'});
  const store = sync.database ? `Database ${sync.database} at ${sync.address}` : `Pod ${sync.address}`;
  return [make('span', '', 'Spreadsheet ', make('bdi', '', link)), make('span', '', store), make('span', '', `Times in ${sync.zone}`)];
}

/**
 * Names a sync at the top of a dialog.
 * @param {HTMLElement} element
 * @param {Sync} sync
 */
export function introduce(element, sync) {
  element.replaceChildren(make('p', 'pair', ...pairOf(sync)), make('p', 'places', ...placesOf(sync)));
}

/**
 * Returns what the page calls a side that the logs call "sheet" or "store".
 * @param {Sync} sync
 * @param {Side} side
 */
export const sideOf = (sync, side) => (side === 'sheet' ? 'tab' : sync.kind);
