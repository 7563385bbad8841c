// What the names in FROM stand for: the caller's `tables`, a connection's own tables and views, and addresses.

import { ParquetFetchError, redactUrl } from '../base/errors.ts'
import type { Account } from '../base/ledger.ts'
import type { QueryOptions, ReadOptions } from '../engine/query.ts'
import type { DatasetInfo } from '../engine/types.ts'
import type { SourceEntry } from '../sources/table-source.ts'
import type { MemoryTable, Parameters } from './bind/context.ts'
import { GENERATORS } from './bind/from.ts'
import { mistake, type Position, sqlError, unknownName } from './errors.ts'
import { MAX_SQL_DEPTH } from './limits.ts'
import type { Query, Statement } from './parse/syntax.ts'
import { READER_NAMES, readReaderCall } from './readers.ts'

export interface Files {
  kind: 'files'
  /** For EXPLAIN. */
  name: string
  from: SourceEntry[] | DatasetInfo
  options: QueryOptions & ReadOptions
}

/** A query, as it was written. */
export interface Definition {
  query: Query
  tables: Statement['tables']
  /** Other names for its first columns. */
  columns: string[]
  params: Parameters
}

/** A query, with what each of its tables stood for at one time. */
export interface ResolvedQuery extends Omit<Definition, 'tables'> {
  kind: 'query'
  /** A name that stands for nothing has its error, which is thrown only if the name is used. */
  references: Map<Statement['tables'][number], Reference | Error>
  /** In microseconds. */
  now: bigint
}

export type Reference = Files | MemoryTable | ResolvedQuery

/** A view looks up its tables at each use, and a table made by CREATE TABLE keeps those that it was made from. */
export type Entry = (Reference | ({ kind: 'view' } & Definition)) & { account?: Account }

/** Gives what an address in SQL means, or refuses it. */
export type Locate = (address: string) => SourceEntry[]

const DEFAULT_SCHEMAS = ['main', 'temp', 'memory']
/** A name that can only be meant as a file's. */
const ADDRESS = /[/\\*]|\.(parquet|csv|tsv|json|jsonl|ndjson|arrows?|feather|gz)$/i

export class Catalog {
  readonly schemas = new Set(DEFAULT_SCHEMAS)
  /** A connection's statements fetch in the order in which they came, so that the first is answered soonest. */
  readonly line = { orders: 0 }
  readonly #entries = new Map<string, { name: string; entry: Entry }>()
  /** Absent where only the given tables may be read. */
  readonly #locate: Locate | undefined

  constructor(tables: Iterable<[name: string, entry: Entry]>, locate: Locate | undefined) {
    this.#locate = locate
    for (const [name, entry] of tables) {
      if (this.find([name]))
        throw new ParquetFetchError('INVALID_QUERY', `In \`tables\`, "${name}" differs from another name only in case.`)
      this.set([name], entry)
    }
  }

  find(parts: string[]): Entry | undefined {
    return this.#entries.get(makeKey(parts))?.entry
  }

  /** Without an entry, it drops the table. */
  set(parts: string[], entry: Entry | undefined): void {
    this.find(parts)?.account?.close()
    if (entry) this.#entries.set(makeKey(parts), { name: parts.join('.'), entry })
    else this.#entries.delete(makeKey(parts))
  }

  listTables(schema: string): string[][] {
    const all = [...this.#entries.keys()].map((key): string[] => JSON.parse(key))
    return all.filter((parts) => parts.length > 1 && parts[0] === schema.toLowerCase())
  }

  close(): void {
    for (const { entry } of this.#entries.values()) entry.account?.close()
    this.#entries.clear()
  }

  unknownTable(parts: string[], at: Position): Error {
    return unknownName(
      'table',
      parts.join('.'),
      Array.from(this.#entries.values(), ({ name }) => name),
      at,
    )
  }

  resolve(definition: Definition): ResolvedQuery {
    const now = BigInt(Date.now()) * 1000n
    /** A view that is still being resolved has no value yet. */
    const views = new Map<Entry, ResolvedQuery | undefined>()
    /** An address that stands twice is opened once. */
    const files = new Map<string, Files>()

    const resolveQuery = ({ tables, query, columns, params }: Definition, depth: number): ResolvedQuery => {
      const references: ResolvedQuery['references'] = new Map()
      for (const table of tables) {
        if (table.kind === 'function' && GENERATORS.includes(table.call.name)) continue
        try {
          references.set(table, resolveTable(table, params, depth))
        } catch (error) {
          references.set(table, error as Error)
        }
      }
      return { kind: 'query', query, columns, params, references, now }
    }

    const resolveTable = (table: Statement['tables'][number], params: Parameters, depth: number): Reference => {
      const { at } = table
      const entry = table.kind === 'table' ? this.find(table.parts) : undefined
      if (entry?.kind === 'view') {
        if (depth > MAX_SQL_DEPTH || (views.has(entry) && !views.get(entry)))
          throw mistake('This view reads itself.', at)
        if (!views.has(entry)) views.set(entry, undefined).set(entry, resolveQuery(entry, depth + 1))
        return views.get(entry) as ResolvedQuery
      }
      if (entry) return entry
      if (table.kind === 'table' && !table.isText && !ADDRESS.test(table.parts.join('.')))
        throw this.unknownTable(table.parts, at)
      const locate = this.#locate
      const refusal = 'Only the tables given in `tables` can be read here, and no address.'
      if (!locate && (table.kind === 'table' || READER_NAMES.includes(table.call.name)))
        throw sqlError('ACCESS_DENIED', refusal, at)
      const { addresses, options } =
        table.kind === 'table'
          ? { addresses: [table.parts.join('.')], options: {} }
          : readReaderCall(table.call, params)
      const key = JSON.stringify([addresses, options], (_, value) =>
        typeof value === 'bigint' ? String(value) : value,
      )
      const from = addresses.flatMap((address) => (locate as Locate)(address))
      if (!files.has(key)) files.set(key, { kind: 'files', name: redactUrl(addresses[0]), from, options })
      return files.get(key) as Files
    }

    return resolveQuery(definition, 0)
  }
}

function makeKey(parts: string[]): string {
  const lower = parts.map((part) => part.toLowerCase())
  while (lower.length > 1 && DEFAULT_SCHEMAS.includes(lower[0])) lower.shift()
  return JSON.stringify(lower)
}
