import { whole } from './format.js'
import { raceRows } from './race-tables.js'
import { CONTENDERS, contendersOf, OURS } from './standing.js'

const COLOURS = { [OURS]: '#0b6bcb', hyparquet: '#d9922e', 'parquet-wasm': '#5b9a78', 'duckdb-wasm': '#9a9fa8' }
const SHOWN = contendersOf({})
const [WIDTH, LEFT, RIGHT, TOP, BAR, GAP] = [760, 140, 90, 62, 13, 12]
/** Bars stop at this many times the row's best time, or the slowest would flatten the others. */
const LONGEST = 6

function rowMarkup({ name, link, cells }, top) {
  const best = Math.min(...Object.values(cells).map(({ time }) => time))
  const bars = SHOWN.map((contender, index) => {
    if (!cells[contender]) return ''
    const { time } = cells[contender]
    const width = Math.round((Math.min(time / best, LONGEST) / LONGEST) * (WIDTH - LEFT - RIGHT))
    const y = top + index * BAR
    return (
      `<rect x="${LEFT}" y="${y}" width="${width}" height="${BAR - 2}" fill="${COLOURS[contender]}"/>` +
      `<text x="${LEFT + width + 5}" y="${y + 10}" font-size="11">${time > best * LONGEST ? '» ' : ''}${whole(time)} ms</text>`
    )
  })
  return `<text x="${LEFT - 10}" y="${top + 2 * BAR + 3}" text-anchor="end">${name}, ${link}</text>${bars.join('')}`
}

export function chartOf(race) {
  const rows = raceRows(race).filter(
    ({ link, workload, target }) => target && ['home', 'wan'].includes(link) && !workload.aggregates,
  )
  const pitch = SHOWN.length * BAR + GAP
  const height = TOP + rows.length * pitch
  const title = `Query time, each row scaled to its fastest. Shorter is better; » marks a bar cut at ${LONGEST} times.`
  const legend = SHOWN.map((contender, index) => {
    const x = LEFT + index * 130
    return `<rect x="${x}" y="35" width="11" height="11" fill="${COLOURS[contender]}"/><text x="${x + 16}" y="45">${CONTENDERS[contender]}</text>`
  })
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${height}" width="${WIDTH}" role="img" font-family="system-ui, sans-serif" font-size="13" fill="#1f2328">`,
    `<title>${title}</title><rect width="${WIDTH}" height="${height}" fill="#fff"/><text x="${LEFT}" y="22">${title}</text>`,
    ...legend,
    ...rows.map((row, index) => rowMarkup(row, TOP + index * pitch)),
    '</svg>\n',
  ].join('\n')
}
