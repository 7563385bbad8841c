import { hundredths, megabytes, table, whole } from './format.js'

const COLUMNS = ['Node, large', 'Chromium, large', 'Node, small', 'Chromium, small']

export function computeTable(jobs) {
  const describe = (cell) => (cell ? `${hundredths(cell.peer / cell.time)} (${whole(cell.time)})` : whole())
  function mean(column) {
    const logs = Object.values(jobs).flatMap(({ [column]: cell }) => (cell ? Math.log(cell.peer / cell.time) : []))
    return logs.length > 0 ? `**${hundredths(Math.exp(logs.reduce((sum, log) => sum + log) / logs.length))}**` : whole()
  }
  const rows = Object.entries(jobs).map(([name, cells]) => [name, ...COLUMNS.map((column) => describe(cells[column]))])
  const stall = (column) =>
    whole(Math.max(...Object.values(jobs).map((cells) => cells[column]?.stall ?? 0)) || undefined)
  const summaries = [
    ['**geometric mean**', ...COLUMNS.map(mean)],
    ['the same with columns kept', ...COLUMNS.map((column) => mean(`${column}, kept`))],
    ["the page's longest stall, ms", ...COLUMNS.map(stall)],
  ]
  return table(['times as fast (our ms)', ...COLUMNS], [...rows, ...summaries])
}

export function brushTable({ time, peer, stall }) {
  return table(
    ['a move, ms', 'DuckDB-Wasm 2.0, ms', 'times as fast', 'longest stall, ms'],
    [[whole(time), whole(peer), hundredths(peer / time), whole(stall)]],
  )
}

export function mosaicTable({ time, peer, bytes, peerBytes }) {
  return table(
    ['the first chart, ms', 'with DuckDB-Wasm 1.28, ms', 'times as soon'],
    [
      [
        `${whole(time)} (${megabytes(bytes)} MB)`,
        `${whole(peer)} (${megabytes(peerBytes)} MB)`,
        hundredths(peer / time),
      ],
    ],
  )
}
