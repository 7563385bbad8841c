import { hundredths, table, whole } from './format.js'

/** Added to both sides, so that a statement of a few milliseconds does not decide a mean. */
const ALLOWANCE = 10

const ratio = ({ time, peer }) => (peer + ALLOWANCE) / (time + ALLOWANCE)

/** A row for each set of statements. `inFull` puts a table of all the statements first. */
export function sqlTable(sets, { inFull } = {}) {
  const summary = table(
    ['set', 'times as fast, geometric mean', 'worst'],
    Object.entries(sets).map(([set, cells]) => {
      const sorted = Object.entries(cells).sort(([, a], [, b]) => ratio(a) - ratio(b))
      const mean = Math.exp(sorted.reduce((sum, [, cell]) => sum + Math.log(ratio(cell)), 0) / sorted.length)
      const [[name, worst]] = sorted
      return [set, hundredths(mean), `${hundredths(ratio(worst))}, ${name}`]
    }),
  )
  if (!inFull) return summary
  const rows = Object.values(sets).flatMap(Object.entries)
  const all = rows.map(([name, cell]) => [name, whole(cell.time), whole(cell.peer), hundredths(ratio(cell))])
  return `${table(['statement', 'time, ms', "peer's time, ms", 'times as fast'], all)}\n\n${summary}`
}
