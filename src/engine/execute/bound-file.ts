import { constantColumn, nullColumn } from '../../arrow/build.ts'
import { castField } from '../../arrow/cast.ts'
import { scalarAt } from '../../arrow/scalar.ts'
import { fixedRowBytes, isNested } from '../../arrow/storage.ts'
import { takeColumn } from '../../arrow/take.ts'
import { sameType, typeName } from '../../arrow/type-names.ts'
import type { Column, DataType } from '../../arrow/types.ts'
import { widens } from '../../arrow/widen.ts'
import { ParquetFetchError } from '../../base/errors.ts'
import { RowSelection } from '../../base/row-selection.ts'
import type { LeafPredicate } from '../../expr/predicate.ts'
import { ANY_OUTCOME, MAY_BE_TRUE, type Outcomes } from '../../filter/types.ts'
import type {
  ColumnRequest,
  Fetcher,
  FileFilter,
  FileReader,
  RowGroupSummary,
  Segment,
} from '../../formats/file-format.ts'
import type { DataFile } from '../../sources/table-source.ts'
import type { BoundQuery } from '../plan/bound-query.ts'
import type { QueryColumn } from '../plan/table.ts'
import { locatorOrigin, type Origin, originFinder } from './column-origin.ts'

/** Values as the file holds them, which `conform` then casts. */
export interface Stored {
  type: DataType
  metadata?: Map<string, string>
  column: Column
}

/** Reads a query's columns from one file, so that every file gives the query's own types. */
export class BoundFile {
  readonly url: string
  readonly reader: FileReader
  readonly query: BoundQuery
  /** What the filter can be for this file's rows, from its folder and the columns that it lacks. */
  readonly outcomes: Outcomes
  readonly #origins = new Map<QueryColumn, Origin>()

  constructor(file: DataFile, reader: FileReader, query: BoundQuery, overruled: string[]) {
    this.url = file.ref.url
    this.reader = reader
    this.query = query
    const originOf = originFinder(file, reader, query, overruled)
    for (const column of query.columns)
      this.#origins.set(column, column.locates ? locatorOrigin(column, file) : originOf(column))
    const { filter } = query
    this.outcomes = filter?.judge.outcomesOf(filter.predicate, (leaf) => this.#constantOutcomes(leaf)) ?? MAY_BE_TRUE
  }

  requests(columns: Iterable<QueryColumn>): ColumnRequest[] {
    return [...columns].flatMap((column) => {
      const origin = this.#origin(column)
      return 'request' in origin ? [origin.request] : []
    })
  }

  /** The stored column, if its statistics hold for the query's type. Casts may reorder values; integer widening cannot. */
  withStatistics(column: QueryColumn): ColumnRequest | undefined {
    const origin = this.#origin(column)
    if (!this.query.prune || !('request' in origin) || origin.convert) return undefined
    const { type } = column.field
    const widened = origin.type.kind === 'int' && type.kind === 'int' && widens(origin.type, type)
    return widened || sameType(origin.type, type) ? origin.request : undefined
  }

  /** One row, if the column is the same in all of this file's. */
  constant(column: QueryColumn): Column | undefined {
    return 'constant' in this.#origin(column) ? this.conform(column, undefined, RowSelection.range(0, 1)) : undefined
  }

  filter(): FileFilter | undefined {
    const { filter, tested, prune } = this.query
    if (!filter) return undefined
    return {
      predicate: filter.predicate,
      subject: (leaf) => this.#subject(leaf),
      columns: this.requests(tested.values()),
      allowsLateMaterialization: prune,
    }
  }

  /** What the filter can be for the rows of a row group, by its statistics. */
  groupOutcomes(group: RowGroupSummary): Outcomes {
    if (!this.query.filter) return MAY_BE_TRUE
    const { predicate, judge } = this.query.filter
    return judge.outcomesOf(predicate, (leaf) => {
      const subject = this.#subject(leaf)
      return typeof subject === 'number' ? subject : judge.statisticsOutcomes(leaf, group.statistics(subject))
    })
  }

  /** The bytes that a row of these columns takes beyond what the file holds: for constants, and for wider types. */
  addedRowBytes(columns: Iterable<QueryColumn>): number {
    let bytes = 0
    for (const column of columns) {
      const origin = this.#origin(column)
      bytes += Math.max(0, fixedRowBytes(column.field.type) - ('request' in origin ? fixedRowBytes(origin.type) : 0))
    }
    return bytes
  }

  /** Undefined for a constant. */
  async readStored(column: QueryColumn, segment: Segment, rows: RowSelection): Promise<Stored | undefined> {
    const origin = this.#origin(column)
    if (!('request' in origin)) return undefined
    const values = await segment.read(origin.request, rows)
    return { type: origin.type, metadata: origin.metadata, column: origin.convert?.(values) ?? values }
  }

  /** Only for a column whose stored values need no change. */
  findFetcher(column: QueryColumn, segment: Segment): Fetcher | undefined {
    const origin = this.#origin(column)
    if (!('request' in origin) || origin.convert || this.query.source.overridden.has(column.path[0])) return undefined
    // JSON is checked as it is cast.
    const { type } = column.field
    return sameType(origin.type, type) && !(type.kind === 'string' && type.extension)
      ? segment.findFetcher?.(origin.request)
      : undefined
  }

  conform(column: QueryColumn, stored: Stored | undefined, rows: RowSelection): Column {
    if (stored) return this.#cast(column, stored, rows)
    const { type } = column.field
    const origin = this.#origin(column)
    if ('rowNumbers' in origin) return rowNumbers(rows)
    if (!('constant' in origin && origin.constant)) return nullColumn(type, rows.size)
    const single = this.#cast(column, { type: origin.type, metadata: origin.metadata, column: origin.constant }, rows)
    if (isNested(type)) return takeColumn(type, single, new Uint32Array(rows.size))
    return constantColumn(type, scalarAt(type, single, 0), rows.size)
  }

  async read(column: QueryColumn, segment: Segment, rows: RowSelection): Promise<Column> {
    return this.conform(column, await this.readStored(column, segment, rows), rows)
  }

  #cast({ field: { name, type } }: QueryColumn, stored: Stored, rows: RowSelection): Column {
    const from = { name, type: stored.type, nullable: true, metadata: stored.metadata }
    return castField(stored.column, from, type, (rank, text) => {
      const cause = `the value ${text} in column "${name}", row ${rows.at(rank)} (counting from 0), does not fit ${typeName(type)}.`
      throw new ParquetFetchError('SCHEMA_MISMATCH', `${cause} Give a wider type in \`types\`.`, { url: this.url })
    })
  }

  #origin(column: QueryColumn): Origin {
    return this.#origins.get(column) as Origin
  }

  #subject(leaf: LeafPredicate): ColumnRequest | Outcomes {
    const column = this.query.subjects.get(leaf.column)
    return (column && this.withStatistics(column)) ?? this.#constantOutcomes(leaf)
  }

  #constantOutcomes(leaf: LeafPredicate): Outcomes {
    const column = this.query.subjects.get(leaf.column)
    const constant = column && this.query.prune ? this.constant(column) : undefined
    return (constant && this.query.filter?.judge.valueOutcomes(leaf, constant)) ?? ANY_OUTCOME
  }
}

function rowNumbers(rows: RowSelection): Column {
  const values = new BigInt64Array(rows.size)
  const words = new Uint32Array(values.buffer)
  let at = 0
  for (const { start, end } of rows.ranges()) {
    for (let row = start; row < end; row++) {
      words[at++] = row
      words[at++] = row / 2 ** 32
    }
  }
  return { length: rows.size, values }
}
