// What the agent sends. Times are in RFC 3339, in the zone of their sync.

// From /events; see view.go.

interface Status {
  run: string;
  now: string;
  syncs: Sync[];
  reads: number;
  writes: number;
  quota: number;
  webhook: boolean;
  instances: number;
  broker?: boolean;
}

interface Sync {
  id: number;
  spreadsheet: string;
  spreadsheetTitle: string;
  link: string;
  tab: string;
  namedTab: string;
  report: boolean;
  table: string;
  qualifiedTable: string;
  kind: string;
  database: string;
  address: string;
  zone: string;
  state: string;
  standby?: string;
  wait?: {for: string; why: string; since: string};
  waking: string;
  lagSeconds: number;
  compared?: string;
  hinted?: string;
  rows: number;
  held: string[];
  heldRows: number;
  halt?: Halt;
  ended: Ended[];
  error?: string;
  recent: Change[];
  counts: {toTable: number; toTab: number; conflicts: number};
}

type Verdict = 'approve' | 'reject';

interface Halt {
  plan: string;
  reason: string;
  verdict?: Verdict;
  since?: string;
  rows: number;
  approve: string;
  reject: string;
}

interface Ended {
  plan: string;
  since?: string;
  at: string;
  verdict?: Verdict;
}

interface Change {
  at: string;
  to: 'table' | 'tab';
  kind: string;
  key: string;
  detail: string;
  editor: string;
}

// The rows of a halt; see verdict.go.

type Fate = 'delete from store' | 'remove from tab' | 'change in store' | 'change in tab' | 'add to store' | 'return to tab' | 'stay held' | '';

interface HaltedRows {
  headers: string[];
  rows: HaltedRow[];
}

interface HaltedRow {
  number: number;
  tab: string[];
  store: string[];
  approve: Fate;
  reject: Fate;
}

// The stored logs; see records.go.

type Side = 'sheet' | 'store';

interface Page {
  entries: (Entry | Conflict | Archived)[];
  older: number;
}

interface Cell {
  column: string;
  value: string | null;
}

interface Entry {
  id: number;
  at: string;
  action: string;
  key: string;
  editor: string;
  old: Cell[];
  new: Cell[];
  undone: boolean;
}

interface Conflict {
  at: string;
  key: string;
  column: string;
  winner: Side;
  kept: string;
  lost: string;
  reason: string;
}

interface Archived {
  at: string;
  key: string;
  from: Side;
  values: Cell[];
}

// An undo or its preview; see undo.go.

interface Undo {
  through: number;
  totals: string[];
  taken: number;
  leftAlone: number;
  takenSteps: Step[];
  leftAloneSteps: Step[];
}

interface Step {
  at: string;
  key: string;
  text: string;
}
