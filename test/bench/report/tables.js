import { hundredths, megabytes, table, whole } from './format.js'
import { CONTENDERS, OURS } from './standing.js'

export function seekableTable(rows) {
  const cost = ({ requests, bytes }) => `${whole(requests)} GETs, ${whole(bytes)} bytes`
  return table(
    ['pattern', CONTENDERS[OURS], 'always exact', 'always ahead'],
    rows.map(({ name, adaptive, exact, ahead }) => [name, cost(adaptive), cost(exact), cost(ahead)]),
  )
}

export function writeTable(rows) {
  return table(
    ['to S3', 'written, MB', 'time, ms', 'peak memory, MB'],
    rows.map(({ name, bytes, time, memory }) => [name, megabytes(bytes), whole(time), megabytes(memory)]),
  )
}

export function publishTable(rows) {
  return table(
    ['job', 'time, ms', 'DuckDB-Wasm 1.28, ms', 'times as fast', 'peak memory, MB'],
    rows.map(({ name, time, peer, memory }) => [
      name,
      whole(time),
      whole(peer),
      hundredths(peer && peer / time),
      megabytes(memory),
    ]),
  )
}

export function formatsTable(rows) {
  return table(
    ['job', 'time, ms', 'peer', "peer's time, ms", 'times as fast'],
    rows.map(({ name, time, peerName, peer }) => [name, whole(time), peerName, whole(peer), hundredths(peer / time)]),
  )
}

export function scaleTable(rows) {
  const growth = (from, to, format) => `${format(from)} → ${format(to)} (×${hundredths(to / from)})`
  return table(
    ['more of', 'time, ms', 'peak memory, MB'],
    rows.map(({ name, factor, base, scaled }) => [
      `${name} ×${factor}`,
      growth(base.time, scaled.time, whole),
      growth(base.memory, scaled.memory, megabytes),
    ]),
  )
}

export function memoryTable(rows) {
  return table(
    ['case', 'peak, MB', 'of what'],
    rows.map(({ name, bytes, measure }) => [name, megabytes(bytes), measure]),
  )
}

export function workerTables({ requests = [], streaming = [], shards = [] }) {
  const cpu = table(
    ['request', 'CPU time for 10,000 rows, ms', 'for 1,000,000 rows, ms'],
    requests.map(({ name, small, cpu }) => [name, whole(small), whole(cpu)]),
  )
  const memory = table(
    ['at once', 'peak, MB'],
    streaming.map(({ name, wasm, buffers, heap, refused }) => [
      refused ? `${name} (refused)` : name,
      megabytes(wasm + buffers + heap),
    ]),
  )
  const span = (each, key, format) =>
    [...new Set([Math.min, Math.max].map((pick) => format(pick(...each.map((shard) => shard[key])))))].join(' to ')
  const shared = table(
    ['shards', 'CPU time of each, ms', 'read by each, MB', 'state of each, MB', "the Worker's CPU time, ms"],
    shards.map(({ count, merging, shards: each }) => [
      count,
      span(each, 'cpu', whole),
      ...['bytes', 'state'].map((key) => span(each, key, megabytes)),
      whole(merging),
    ]),
  )
  return `${cpu}\n\n${memory}\n\n${shared}`
}
