import { workloads } from '../workloads.js'
import { hundredths, megabytes, table, whole } from './format.js'
import { CONTENDERS, OURS, standing } from './standing.js'

/** The measured rows, in the order of links and workloads. */
export function raceRows(race) {
  return ['wan', 'lan', 'h1'].flatMap((link) =>
    Object.keys(workloads)
      .filter((name) => race[link]?.[name]?.cells)
      .map((name) => ({ link, name, target: workloads[name].target[link], ...race[link][name] })),
  )
}

export function timesTable(race) {
  const heads = ['link', 'workload', ...Object.values(CONTENDERS), 'floor', 'times the fastest peer', 'target']
  const rows = raceRows(race).map((row) => {
    const { ratio } = standing(row)
    const best = Math.min(...Object.values(row.cells).map(({ time }) => time))
    const times = Object.keys(CONTENDERS).map((name) => row.cells[name]?.time)
    const target = row.target === undefined ? '–' : `${row.target}${ratio < row.target ? ', missed' : ''}`
    const cells = times.map((time) => (time === best ? `**${whole(time)}**` : whole(time)))
    return [row.link, row.name, ...cells, whole(row.floor), hundredths(ratio), target]
  })
  return table(heads, rows)
}

export function detailTables(race) {
  const figure = (title, field, format, extra = {}) => {
    const rows = raceRows(race).map((row) => [
      row.link,
      row.name,
      ...Object.keys(CONTENDERS).map((name) => format(row.cells[name]?.[field])),
      ...Object.values(extra).map((key) => format(row[key])),
    ])
    return `### ${title}\n\n${table(['link', 'workload', ...Object.values(CONTENDERS), ...Object.keys(extra)], rows)}`
  }
  return [
    figure('Time to the first rows, ms', 'firstRows', whole),
    figure('Requests', 'requests', whole),
    figure('Downloaded, MB', 'bytes', megabytes, { needed: 'needed' }),
    figure('Longest main-thread stall, ms', 'stall', whole),
    figure('Peak memory, MB', 'memory', megabytes),
  ].join('\n\n')
}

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
