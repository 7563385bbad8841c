export const OURS = 'parquet-fetch'

export const CONTENDERS = {
  [OURS]: 'parquet-fetch',
  hyparquet: 'hyparquet',
  'parquet-wasm': 'parquet-wasm',
  'duckdb-wasm': 'DuckDB-Wasm',
  'duckdb-whole': 'DuckDB-Wasm, whole file',
}

/** Those that can do this kind of work. */
export function contendersOf({ aggregates }) {
  return aggregates ? [OURS, 'duckdb-wasm', 'duckdb-whole'] : [OURS, 'hyparquet', 'parquet-wasm', 'duckdb-wasm']
}

/** Times that differ by less than this factor change places from run to run. */
const TIE = 1.1

export function isTie(ratio) {
  return Math.max(ratio, 1 / ratio) < TIE
}

/** The fastest peer of one row of the race, and its time over ours. */
export function standing({ cells = {} }) {
  const peers = Object.keys(cells).filter((name) => name !== OURS && cells[name])
  const [peer] = peers.sort((a, b) => cells[a].time - cells[b].time)
  return { peer, ratio: peer && cells[OURS] && cells[peer].time / cells[OURS].time }
}

/** The contender that is clearly the fastest of a row. Undefined after a tie, and where it raced alone. */
export function findWinner({ cells }) {
  const [first, second] = Object.keys(cells).sort((a, b) => cells[a].time - cells[b].time)
  return second && !isTie(cells[second].time / cells[first].time) ? first : undefined
}
