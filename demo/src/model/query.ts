// What the grid asks of a relation.

import type { Field } from 'apache-arrow'
import { formatCount, plural } from './format.ts'
import { DEFAULT_COLUMNS, MAX_COLUMN_NAMES_LENGTH } from './limits.ts'
import type { Relation } from './relation.ts'
import { endComment, quoteName, withCondition } from './sql-text.ts'
import type { Query } from './view.ts'

export interface RowWindow {
  offset?: number
  limit?: number
}

export function shownColumns({ schema }: Relation, { columns }: Query): string[] {
  const names = schema.fields.map((field) => field.name)
  if (typeof columns !== 'string') return columns ?? names.slice(0, DEFAULT_COLUMNS)
  const ranges = columns.split(',').map((range) => range.split('-').map(Number))
  return names.filter((_, at) => ranges.some(([first, last = first]) => at + 1 >= first && at + 1 <= last))
}

/** Many columns go by their numbers, so that a link stays short. */
export function chooseColumns(fields: Field[], isShown: (name: string) => boolean): Query['columns'] {
  const names = fields.map(({ name }) => name).filter(isShown)
  if (names.join().length <= MAX_COLUMN_NAMES_LENGTH) return names
  const marks = fields.map(({ name }) => (isShown(name) ? 'x' : ' ')).join('')
  return [...marks.matchAll(/x+/g)].map(({ 0: run, index }) => `${index + 1}-${index + run.length}`).join(',')
}

export function columnsText(relation: Relation, query: Query): string {
  const [shown, all] = [shownColumns(relation, query).length, relation.schema.fields.length]
  return `${shown < all ? `${formatCount(shown)} of ` : ''}${plural(all, 'column')}`
}

/** The FROM and WHERE of a statement over the rows that match, and that also meet `condition`. */
export function matchingRows({ name }: Relation, { where }: Query, condition = ''): string {
  const filter = withCondition(where, condition)
  return filter === '' ? `FROM ${name}` : `FROM ${name} WHERE ${endComment(filter)}`
}

export function selectRows(relation: Relation, query: Query, { offset, limit }: RowWindow = {}): string {
  const names = shownColumns(relation, query)
  const { sort } = query
  return [
    `SELECT ${String(names) === String(relation.schema.names) ? '*' : names.map(quoteName).join(', ')}`,
    matchingRows(relation, query),
    sort && `ORDER BY ${quoteName(sort.column)} ${sort.direction.toUpperCase()}`,
    limit !== undefined && `LIMIT ${limit}${offset ? ` OFFSET ${offset}` : ''}`,
  ]
    .filter(Boolean)
    .join('\n')
}
