// Talks to the sandbox. The types are those of view.go.

/**
 * A row or a column. Its id stays with it, and its index is where it was last seen. The id is 0 until the sandbox has named it.
 * @typedef {{index: number, id: number}} Line
 * @typedef {{text: string, entry: string, number?: boolean, bold?: boolean, box?: boolean, ticked?: boolean, dropdown?: boolean,
 *   fill?: string, ink?: string}} Cell
 * @typedef {Line & {cells: Cell[]}} Row
 * @typedef {{id: string, title: string}} Choice
 * @typedef {{spreadsheet: string, tab: string}} Place
 * @typedef {object} View
 * @property {Choice[]} spreadsheets
 * @property {Choice[]} tabs
 * @property {string} spreadsheet
 * @property {string} tab
 * @property {string} missing why there is no tab to show
 * @property {number} height
 * @property {number} width
 * @property {number} frozen
 * @property {Row[]} rows
 * @property {Line[]} columns
 * @property {Line?} row the selected one, on the screen or not
 * @property {Line?} column
 * @property {Cell[]} selected
 * @property {string[]} choices those of the selected cell's dropdown
 * @property {boolean} hints
 * @property {string?} hintError
 */

/** @type {View} */
export const emptyView = {
  spreadsheets: [], tabs: [], spreadsheet: "", tab: "", missing: "", height: 0, width: 0, frozen: 0,
  rows: [], columns: [], row: null, column: null, selected: [], choices: [], hints: false, hintError: null,
};

/** @param {string} path @param {RequestInit} [options] */
async function call(path, options) {
  const response = await fetch(path, options);
  if (!response.ok) throw new Error((await response.text()).trim());
  return response.json();
}

/** @param {URLSearchParams} query @returns {Promise<View>} */
export async function fetchView(query) {
  // Go sends null for an empty list.
  const given = Object.entries(await call(`view?${query}`)).filter(([, value]) => value !== null);
  return { ...emptyView, ...Object.fromEntries(given) };
}

/** @param {"act" | "step"} path @param {Place} place @param {object} request @returns {Promise<Line>} */
export function post(path, { spreadsheet, tab }, request) {
  const body = JSON.stringify({ ...request, tab: Number(tab) });
  return call(`${path}?${new URLSearchParams({ spreadsheet })}`, { method: "POST", body });
}

/** @param {unknown} error */
export function describe(error) {
  return error instanceof Error ? error.message : String(error);
}
