// What columns look like under a filter. One statement counts all of them, and then one for each finds its shape.

import { DataType, type Field, TimeUnit } from 'apache-arrow'
import { type Binning, binningOf, type Edge } from './binning.ts'
import { isNumeric, isTemporal, plainType } from './format.ts'
import type { Row } from './result.ts'
import { quoteName, quoteText } from './sql-text.ts'
import { lineOf } from './value-text.ts'

export interface Bar {
  from: Edge
  to: Edge
  count: number
}

/** The rows that meet a condition. */
export interface Share {
  label: string
  condition: string
  count: number
}

export interface Summary {
  rows: number
  /** Nulls, and the values that are in no bar. Only those that occur. */
  apart: Share[]
  /** A histogram, for numbers and times. */
  bars?: Bar[]
  binning?: Binning
  /** The commonest values, for text and booleans. */
  top?: Share[]
}

/** Gives the FROM and WHERE of the rows to summarise, narrowed by a condition. */
export type Matching = (condition?: string) => string

const TOP_VALUES = 3

const isRanged = ({ type }: Field): boolean => isNumeric(type) || isTemporal(type)
const isRanked = ({ type }: Field): boolean => DataType.isUtf8(plainType(type)) || DataType.isBool(plainType(type))

/** The values that would blank a histogram, and the condition that the others meet. */
function findOutliers({ name, type }: Field): { apart: [label: string, condition: string][]; regular?: string } {
  const [column, plain] = [quoteName(name), plainType(type)]
  const nulls: [string, string] = ['null', `${column} IS NULL`]
  if (DataType.isFloat(plain)) {
    return {
      apart: [nulls, ['NaN', `isnan(${column})`], ['−∞', `${column} = '-inf'`], ['∞', `${column} = 'inf'`]],
      regular: `isfinite(${column})`,
    }
  }
  // Far years stand for "always" and "never". Nanoseconds cannot reach them.
  if (!isTemporal(type) || (DataType.isTimestamp(plain) && plain.unit === TimeUnit.NANOSECOND))
    return { apart: [nulls] }
  return {
    apart: [nulls, ['<1000', `${column} < '1000-01-01'`], ['≥9000', `${column} >= '9000-01-01'`]],
    regular: `${column} >= '1000-01-01' AND ${column} < '9000-01-01'`,
  }
}

/** It reads every one of the columns, so its plan tells what their summaries cost. */
export function selectTotals(fields: Field[], matching: Matching, withBounds = true): string {
  const measures = fields.flatMap((field, at) => {
    const { apart, regular } = findOutliers(field)
    const counts = apart.map(([, condition], kind) => `count(*) FILTER (${condition}) AS apart_${at}_${kind}`)
    const bound = (name: string): string =>
      `${name}(${quoteName(field.name)})${regular ? ` FILTER (${regular})` : ''} AS ${name}_${at}`
    return withBounds && isRanged(field) ? [...counts, bound('min'), bound('max')] : counts
  })
  return `SELECT ${['count(*) AS all_rows', ...measures].join(', ')} ${matching()}`
}

/** Statements that read what the shapes will, which cannot be written before the totals are known. */
export function selectShapeInputs(fields: Field[], matching: Matching): string[] {
  const shaped = fields.filter((field) => isRanged(field) || isRanked(field))
  return shaped.map(({ name }) => `SELECT ${quoteName(name)} ${matching()}`)
}

interface Inputs {
  /** The row that `selectTotals` gave, and the column's place in that call. */
  totals: Row
  at: number
  matching: Matching
  /** Of an earlier summary, whose bars this one is to share. */
  binning?: Binning
  run(statement: string): Promise<Row[]>
}

export async function summarize(field: Field, { totals, at, matching, run, ...earlier }: Inputs): Promise<Summary> {
  const outliers = findOutliers(field)
  const apart = outliers.apart
    .map(([label, condition], kind) => ({ label, condition, count: Number(totals[`apart_${at}_${kind}`]) }))
    .filter(({ count }) => count > 0)
  const summary = { rows: Number(totals.all_rows), apart }
  if (apart.reduce((sum, { count }) => sum + count, 0) === summary.rows) return summary
  const column = quoteName(field.name)
  if (isRanged(field)) {
    const binning = earlier.binning ?? binningOf(field, totals[`min_${at}`], totals[`max_${at}`])
    const regular = apart.some(({ label }) => label !== 'null') ? outliers.regular : undefined
    const groups = await run(`SELECT ${binning.key} AS bin, count(*) AS n ${matching(regular)} GROUP BY 1 ORDER BY 1`)
    const bars = groups.flatMap(({ bin, n }) => {
      if (bin === null) return []
      const [from, to] = binning.edgesOf(bin)
      return { from, to, count: Number(n) }
    })
    return { ...summary, bars, binning }
  }
  if (!isRanked(field)) return summary
  const order = `ORDER BY 2 DESC, 1 LIMIT ${TOP_VALUES + 1}`
  const groups = await run(`SELECT ${column} AS item, count(*) AS n ${matching()} GROUP BY 1 ${order}`)
  const top = groups.flatMap(({ item, n }) => {
    const condition = `${column} = ${typeof item === 'string' ? quoteText(item) : item}`
    return item === null ? [] : { label: labelOf(item), condition, count: Number(n) }
  })
  return { ...summary, top: top.slice(0, TOP_VALUES) }
}

/** Text that would pass for a null, or for nothing, is quoted. */
export function labelOf(value: unknown, type?: DataType): string {
  return typeof value === 'string' && /^\s*(null)?\s*$/i.test(value) ? JSON.stringify(value) : lineOf(value, type)
}
