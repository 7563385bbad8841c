import { DataType, type Field } from 'apache-arrow'
import { formatCount, isNumeric, isTemporal, plainType, plural } from './format.ts'
import { MAX_CHART_BARS, MAX_CHART_POINTS } from './limits.ts'
import type { Row } from './result.ts'
import { quoteName } from './sql-text.ts'
import { labelOf } from './summary.ts'
import { advance, millisecondsOf, type TimeUnit } from './time-units.ts'

export const MEASURES = { sum: 'sum', avg: 'average', min: 'least', max: 'greatest' }
export const CHART_UNITS: TimeUnit[] = ['year', 'quarter', 'month', 'week', 'day', 'hour', 'minute']

export interface ChartChoice {
  key: Field
  /** For a key that is a time. */
  unit: TimeUnit
  /** Undefined: the number of rows. */
  measure?: { name: keyof typeof MEASURES; column: string }
}

/** What the drawing and its code share. */
export interface Chart {
  /** Gives the columns `key` and `value`, and one row more than is drawn. */
  statement: string
  /** Times make a line. Bars lie in the order of the rows, and columns stand in it. */
  kind: 'line' | 'bars' | 'columns'
  /** Of a line: its step, and whether a step with no rows is a zero or a gap. */
  steps?: { unit: TimeUnit; isCount: boolean }
  keyLabel: string
  valueLabel: string
}

export interface Point {
  key: Date | string
  /** NaN is a gap. */
  value: number
}

export const isChartKey = ({ type }: Field): boolean =>
  isTemporal(type) || isNumeric(type) || DataType.isUtf8(plainType(type)) || DataType.isBool(plainType(type))

/** `rows` is the FROM and WHERE of the rows to draw. */
export function chartOf({ key, unit, measure }: ChartChoice, rows: string): Chart {
  const value = measure ? `${measure.name}(${quoteName(measure.column)})` : 'count(*)'
  const valueLabel = measure ? `${MEASURES[measure.name]} of ${measure.column}` : 'rows'
  const select = (group: string, order: string, limit: number): string =>
    `SELECT ${group} AS key, ${value} AS value\n${rows}\nGROUP BY 1 ORDER BY ${order} LIMIT ${limit + 1}`
  if (!isTemporal(key.type)) {
    const statement = select(quoteName(key.name), '2 DESC, 1', MAX_CHART_BARS)
    return { statement, kind: 'bars', keyLabel: key.name, valueLabel }
  }
  const statement = select(`date_trunc('${unit}', ${quoteName(key.name)})`, '1', MAX_CHART_POINTS)
  return { statement, kind: 'line', steps: { unit, isCount: !measure }, keyLabel: `${key.name} by ${unit}`, valueLabel }
}

/** The points to draw, and sentences on all that they leave out. */
export function pointsOf({ steps }: Chart, all: Row[]): { points: Point[]; notes: string[] } {
  const limit = steps ? MAX_CHART_POINTS : MAX_CHART_BARS
  const rows = all.slice(0, limit)
  const notes = all.length === 0 ? ['No row matches.'] : []
  if (all.length > limit) {
    notes.push(steps ? `The first ${formatCount(limit)} points. Choose a longer unit.` : `The top ${limit}.`)
  }
  const undrawn = rows.filter(({ value }) => value === null || !Number.isFinite(Number(value)))
  if (undrawn.length > 0) {
    const [{ key, value }] = undrawn
    const more = undrawn.length > 1 ? `, nor can ${plural(undrawn.length - 1, 'other')}` : ''
    notes.push(`The value for ${labelOf(key)} is ${value}, and cannot be drawn${more}.`)
  }
  const heightOf = (row: Row): number => (undrawn.includes(row) ? Number.NaN : Number(row.value))
  if (!steps) return { points: rows.map((row) => ({ key: labelOf(row.key), value: heightOf(row) })), notes }

  const points: Point[] = []
  const add = (time: number, value: number): void => void points.push({ key: new Date(time), value })
  let next: number | undefined
  for (const row of rows) {
    const time = millisecondsOf(row.key)
    if (Number.isNaN(time)) {
      notes.push(`The rows whose time is ${row.key} are left out.`)
      continue
    }
    if (next !== undefined && next < time) {
      for (const end of new Set([next, advance(time, steps.unit, -1)])) add(end, steps.isCount ? 0 : Number.NaN)
    }
    add(time, heightOf(row))
    next = advance(time, steps.unit)
  }
  return { points, notes }
}
