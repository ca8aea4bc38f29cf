// The dialog that pages through what a sync has stored: its history, conflict log and archive.

import {Loader, request} from './api.js';
import {byId, dialogById, make, makeButton, setText} from './dom.js';
import {introduce, sideOf} from './names.js';
import {makeCells, makeList, makeValue} from './table.js';
import {dateAndTime} from './time.js';
import {openUndo} from './undo.js';

/**
 * @typedef {object} Log
 * @property {string} title
 * @property {string} about
 * @property {string} [hint] what to do next, unless the sync is a report
 * @property {string[]} headings those after the time and the key
 * @property {(entry: any, sync: Sync) => (Node | string)[]} cells
 */

/** @type {Record<string, Log>} */
const LOGS = {
  history: {
    title: 'History',
    about: 'What people have changed through the tab, newest first.',
    headings: ['Change', 'Old', 'New', 'Editor', 'Undo'],
    /** @param {Entry} entry */
    cells(entry, sync) {
      const undo = entry.undone ? make('span', 'quiet', 'undone') : makeButton('Undo…', () => openUndo(sync, entry));
      return [entry.action, makeCells(entry.old), makeCells(entry.new), entry.editor, undo];
    },
  },
  conflicts: {
    title: 'Conflicts',
    about: 'Values that lost to another, newest first. To have one back, type it into the tab.',
    headings: ['Column', 'Winner', 'Kept', 'Lost', 'Reason'],
    /** @param {Conflict} conflict */
    cells({column, winner, kept, lost, reason}, sync) {
      if (!column) return ['the whole row', sideOf(sync, winner), 'the edit', 'the deletion', makeValue(reason)];
      return [column, sideOf(sync, winner), makeValue(kept), makeValue(lost), makeValue(reason)];
    },
  },
  archive: {
    title: 'Archive',
    about: 'Rows that were taken out of either side, newest first.',
    hint: 'To bring back one that the tab deleted, undo that under History.',
    headings: ['Taken out of', 'Values'],
    /** @param {Archived} row */
    cells: ({from, values}, sync) => [sideOf(sync, from), makeCells(values)],
  },
};

const loader = new Loader();

/**
 * Has each button within an element open the log that it names.
 * @param {HTMLElement} element
 * @param {() => Sync} sync
 */
export function wireLogButtons(element, sync) {
  for (const button of element.querySelectorAll('button')) {
    button.onclick = () => showPage(sync(), button.dataset.log ?? '', [0]);
  }
}

/**
 * Hides an element's button for the history if the sync is a report, which has none.
 * @param {HTMLElement} element
 * @param {Sync} sync
 */
export function offerHistory(element, sync) {
  element.querySelector('[data-log="history"]')?.toggleAttribute('hidden', sync.report);
}

/**
 * @param {Sync} sync
 * @param {string} name
 * @param {number[]} trail where each page starts, from the newest to the one to show
 */
function showPage(sync, name, trail) {
  const log = LOGS[name];
  setText(byId('records-title'), log.title);
  introduce(byId('records-sync'), sync);
  wireLogButtons(byId('records-logs'), () => sync);
  offerHistory(byId('records-logs'), sync);
  for (const button of byId('records-logs').querySelectorAll('button')) button.ariaPressed = String(button.dataset.log === name);
  setText(byId('records-about'), log.hint && !sync.report ? `${log.about} ${log.hint}` : log.about);
  setText(byId('records-page'), `Page ${trail.length}`);

  /** @type {(id: string, next: number[] | false) => void} */
  const offer = (id, next) => {
    byId(id).toggleAttribute('disabled', !next);
    byId(id).onclick = () => next && showPage(sync, name, next);
  };
  offer('records-newer', trail.length > 1 && trail.slice(0, -1));
  offer('records-older', false);
  const list = byId('records-entries');
  list.replaceChildren('Loading…');
  loader.load(
    /** @type {Promise<Page>} */ (request(`syncs/${sync.id}/${name}?through=${trail.at(-1)}`)),
    ({entries, older}) => {
      const lines = entries.map((entry) => [make('time', '', dateAndTime(entry.at)), make('code', '', entry.key), ...log.cells(entry, sync)]);
      list.replaceChildren(lines.length > 0 ? makeList(['Time', 'Key', ...log.headings], lines) : 'There is nothing here.');
      offer('records-older', older > 0 && [...trail, older]);
    },
    (reason) => list.replaceChildren(make('p', 'notice bad', `This cannot be shown: ${reason}.`)),
  );
  dialogById('records').showModal();
}
