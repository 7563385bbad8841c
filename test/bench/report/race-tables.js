import { links } from '../race/links.js'
import { workloads } from '../workloads.js'
import { hundredths, megabytes, table, whole } from './format.js'
import { CONTENDERS, contendersOf, findWinner, isTie, standing } from './standing.js'

/** The rows of the README's table. */
const HEADLINE = ['first-head', 'first-trips', 'first-window']

const SLOW_LINKS = ['home', 'phone']

/** The measured rows, in the order of the workloads. `target` is undefined on a link where the workload has none. */
export function raceRows(race) {
  return Object.entries(workloads).flatMap(([name, workload]) =>
    Object.keys(links)
      .filter((link) => race[link]?.[name]?.cells)
      .map((link) => ({ link, name, workload, target: workload.target[link], ...race[link][name] })),
  )
}

/** `cell` formats one contender's run. A clear winner is bold. */
function timesTable(rows, { cell = ({ time }) => whole(time), before = {}, after = {} } = {}) {
  if (rows.length === 0) return undefined
  const contenders = contendersOf(rows[0].workload)
  const heads = [...Object.keys(before), 'Query', ...contenders.map((name) => CONTENDERS[name]), ...Object.keys(after)]
  const lines = rows.map((row) => {
    const winner = findWinner(row)
    const cells = contenders.map((name) => {
      const run = row.cells[name]
      return run ? (name === winner ? `**${cell(run)}**` : cell(run)) : whole(undefined)
    })
    const more = (columns) => Object.values(columns).map((column) => column(row))
    return [...more(before), row.workload.title, ...cells, ...more(after)]
  })
  return table(heads, lines)
}

function describeRatio(ratio) {
  return `${hundredths(ratio)}${isTie(ratio) ? ', a tie' : ''}`
}

/** How the races on each slow link went. */
function slowTable(rows) {
  const lines = SLOW_LINKS.map((link) => {
    const own = rows.filter((row) => row.link === link).map((row) => ({ ...row, ...standing(row) }))
    const [worst] = own.toSorted((a, b) => a.ratio - b.ratio)
    const count = (test) => own.filter(({ ratio }) => test(ratio)).length
    const outcomes = [(ratio) => ratio > 1 && !isTie(ratio), isTie, (ratio) => ratio < 1 && !isTie(ratio)].map(count)
    return [link, ...outcomes, worst ? `${hundredths(worst.ratio)}: ${worst.workload.title}` : whole()]
  })
  return table(['Link', 'Won', 'Tied', 'Lost', 'Worst'], lines)
}

/** The race's tables, by the names of their blocks in the docs. */
export function raceTables(race) {
  const rows = raceRows(race).filter(({ link, target }) => target || !SLOW_LINKS.includes(link))
  const first = rows.filter(({ workload }) => workload.firstVisit)
  const grouped = rows.filter(({ workload }) => workload.aggregates)
  const loaded = rows.filter((row) => !first.includes(row) && !grouped.includes(row))
  const before = { Link: ({ link }) => link }
  const linkIfMany = (some) => (some.some(({ link }) => link !== some[0].link) ? before : {})
  const ratio = { 'Times the fastest peer': (row) => describeRatio(standing(row).ratio) }
  const floor = { Floor: (row) => whole(row.floor) }
  const withBytes = ({ time, bytes }) => `${whole(time)} (${megabytes(bytes)} MB)`
  return {
    headlineFirst: timesTable(
      first.filter(({ name, target }) => target && HEADLINE.includes(name)),
      { cell: withBytes },
    ),
    first: timesTable(first, { cell: withBytes, before: linkIfMany(first), after: ratio }),
    loaded: timesTable(loaded, { before, after: { ...floor, ...ratio } }),
    slow: slowTable(raceRows(race)),
    aggregates: timesTable(grouped, { cell: withBytes, before: linkIfMany(grouped), after: ratio }),
  }
}
