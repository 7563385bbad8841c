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
    ['case', 'peak, MB', 'of what', 'batches'],
    rows.map(({ name, bytes, measure, batches }) => [name, megabytes(bytes), measure, whole(batches)]),
  )
}

export function workerTables({ requests, streaming }) {
  const cpu = table(
    ['request', 'response, MB', 'CPU time, ms'],
    requests.map(({ name, bytes, cpu }) => [name, megabytes(bytes), whole(cpu)]),
  )
  const memory = table(
    ['at once', 'wasm heap, MB', 'buffers, MB', 'JavaScript heap, MB', 'peak, MB'],
    streaming.map(({ name, wasm, buffers, heap }) => [
      name,
      ...[wasm, buffers, heap, wasm + buffers + heap].map(megabytes),
    ]),
  )
  return `${cpu}\n\n${memory}`
}
