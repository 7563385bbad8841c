export const OURS = 'parquet-fetch'

export const CONTENDERS = {
  [OURS]: 'parquet-fetch',
  hyparquet: 'hyparquet',
  'parquet-wasm': 'parquet-wasm',
  'duckdb-wasm': 'DuckDB-Wasm',
}

/** The fastest peer of one row of the race, and its time over ours. */
export function standing({ cells = {} }) {
  const peers = Object.keys(cells).filter((name) => name !== OURS && cells[name])
  const [peer] = peers.sort((a, b) => cells[a].time - cells[b].time)
  return { peer, ratio: peer && cells[OURS] && cells[peer].time / cells[OURS].time }
}
