import { hundredths, megabytes, table, whole } from './format.js'

export function icebergTables({ race = {}, planning = [], deletes = [] }) {
  const queries = table(
    ['query', 'reader', 'time, ms', 'round trips', 'requests', 'data files', 'downloaded, MB', 'peak memory, MB'],
    Object.entries(race).flatMap(([name, cells]) =>
      Object.entries(cells).map(([reader, { time, roundTrips, requests, dataFiles, bytes, memory }]) => [
        name,
        reader,
        ...[time, roundTrips, requests, dataFiles].map(whole),
        ...[bytes, memory].map(megabytes),
      ]),
    ),
  )
  const plans = table(
    ['counting 100,000 files', 'time, ms', 'peak memory, MB'],
    planning.map(({ name, time, memory }) => [name, whole(time), megabytes(memory)]),
  )
  const deleted = table(
    ['deletes', 'rows', 'scan, ms', 'sum by key, ms', 'the same in DuckDB-Wasm 1.28, ms', 'times as fast'],
    deletes.map(({ name, rows, scan, sum, peer }) => [
      name,
      ...[rows, scan, sum, peer].map(whole),
      hundredths(peer / sum),
    ]),
  )
  return `${queries}\n\n${plans}\n\n${deleted}`
}
