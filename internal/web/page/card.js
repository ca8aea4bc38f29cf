// The card of one sync.

import {byId, make, rebuild, setText} from './dom.js';
import {namesOf, pairOf, placesOf} from './names.js';
import {follow} from './outcomes.js';
import {offerHistory, wireLogButtons} from './records.js';
import {stateOf, toneOf} from './states.js';
import {makeList} from './table.js';
import {ago, duration, timeOfDay} from './time.js';
import {openHalt} from './verdict.js';
import {counted, PAST_TENSE} from './words.js';

/** Card is updated in place, so that focus and scrolling survive. */
export class Card {
  element = /** @type {HTMLElement} */ (/** @type {HTMLTemplateElement} */ (byId('sync')).content.children[0].cloneNode(true));
  #sync;

  /**
   * @param {Sync} sync
   * @param {boolean} unfolded whether its recent changes show from the start
   */
  constructor(sync, unfolded) {
    this.#sync = sync;
    this.#part('recent-section').toggleAttribute('open', unfolded);
    this.#part('halt-rows').onclick = () => openHalt(this.#sync);
    this.#part('approve').onclick = () => openHalt(this.#sync, 'approve');
    this.#part('reject').onclick = () => openHalt(this.#sync, 'reject');
    wireLogButtons(this.#part('logs'), () => this.#sync);
  }

  /** @param {string} name */
  #part(name) {
    return /** @type {HTMLElement} */ (this.element.querySelector(`[data-part="${name}"]`));
  }

  /** @param {Record<string, string>} texts by the name of their part */
  #setTexts(texts) {
    for (const [name, text] of Object.entries(texts)) setText(this.#part(name), text);
  }

  /**
   * @param {Sync} sync
   * @param {{webhook: boolean, live: boolean}} page
   */
  show(sync, {webhook, live}) {
    this.#sync = sync;
    rebuild(this.#part('name'), namesOf(sync), () => pairOf(sync));
    rebuild(this.#part('places'), namesOf(sync), () => placesOf(sync));
    this.#showState(sync);
    this.#showHalt(sync, live);
    this.#showHeld(sync);
    this.#showFigures(sync, webhook);
    this.#showRecent(sync);
    this.#part('logs').hidden = !sync.table;
    offerHistory(this.#part('logs'), sync);
    for (const button of this.#part('logs').querySelectorAll('button')) button.disabled = !live;
  }

  /** @param {Sync} sync */
  #showState(sync) {
    const {wait} = sync;
    this.#setTexts({
      state: stateOf(sync),
      waking: sync.standby ?? sync.waking,
      error: sync.error ?? '',
      wait: wait ? `Waiting for ${wait.for} since ${timeOfDay(wait.since)}: ${wait.why}` : '',
    });
    this.#part('state').className = `pill ${toneOf(stateOf(sync))}`;
    this.#part('error').hidden = !sync.error;
    this.#part('wait').hidden = !wait;
  }

  /**
   * @param {Sync} sync
   * @param {boolean} live
   */
  #showHalt(sync, live) {
    const {halt} = sync;
    this.#part('halt').hidden = !halt;
    if (!halt) return;
    const since = halt.since ? ` since ${timeOfDay(halt.since)}` : '';
    const undecided = 'These changes wait for a verdict, and all others go on. If they are put right where they were made, the halt ends.';
    this.#setTexts({
      'halt-reason': `Halted${since}: ${halt.reason}.`,
      'halt-note': halt.verdict ? `This is ${PAST_TENSE[halt.verdict]}, and waits for the sync to take that up.` : undecided,
      'halt-rows': halt.rows ? `Show the ${counted(halt.rows, 'row')}` : 'Show the rows',
      approve: `Approve: ${halt.approve}…`,
      reject: `Reject: ${halt.reject}…`,
    });
    const isOpen = live && !halt.verdict && !follow(sync, halt).isAnswered;
    for (const name of ['halt-rows', 'approve', 'reject']) this.#part(name).toggleAttribute('disabled', !isOpen);
  }

  /** @param {Sync} sync */
  #showHeld({held, heldRows}) {
    this.#part('held-section').hidden = held.length === 0;
    const some = heldRows > held.length ? `, of which these are the first ${held.length}` : '';
    this.#setTexts({'held-count': `${counted(heldRows, 'held row')}${some}`});
    rebuild(this.#part('held'), held, () => held.map((line) => make('li', '', line)));
  }

  /**
   * @param {Sync} sync
   * @param {boolean} webhook
   */
  #showFigures(sync, webhook) {
    const {toTable, toTab, conflicts} = sync.counts;
    this.#part('figures').hidden = sync.state === 'standby' || !sync.table;
    this.#setTexts({
      lag: duration(sync.lagSeconds),
      rows: sync.rows.toLocaleString('en'),
      compared: ago(sync.compared),
      'to-store': `Changes to ${sync.kind}`,
      'to-table': toTable.toLocaleString('en'),
      'to-tab': toTab.toLocaleString('en'),
      hinted: webhook ? ago(sync.hinted) : 'webhook off',
      conflicts: conflicts > 0 ? `Conflicts (${conflicts.toLocaleString('en')} new)` : 'Conflicts',
    });
  }

  /** @param {Sync} sync */
  #showRecent({recent, kind: store}) {
    this.#part('recent-section').hidden = recent.length === 0;
    const changes = recent.toReversed().map((change) => ({...change, at: timeOfDay(change.at)}));
    /** @param {Change} change */
    const lineOf = ({at, to, kind, key, detail, editor}) => {
      const way = to === 'table' ? make('span', 'way busy', `${kind} → ${store}`) : make('span', 'way good', `${kind} → tab`);
      return [make('time', '', at), way, make('code', '', key), detail, editor];
    };
    rebuild(this.#part('recent'), changes, () => [makeList(['Time', 'Change', 'Key', 'Values', 'Editor'], changes.map(lineOf))]);
  }
}
