// The decoded columns that queries have computed over, kept for the next ones.

import { columnBytes } from '../../arrow/size.ts'
import type { Column } from '../../arrow/types.ts'
import { ParquetFetchError } from '../../base/errors.ts'
import type { Evictable, Ledger } from '../../base/ledger.ts'
import { sum } from '../../base/sum.ts'
import type { Expr } from '../../expr/expr.ts'
import { isVolatile, sameExpr } from '../../expr/walk.ts'

/** Raw bytes and pages give way before decoded columns, and footers after them. */
const WORTH = 2
/** The objects around a block's buffers. */
const BLOCK_BYTES = 512
/** Each move of a brush has a new filter, which all its charts share. Their keys stay from move to move. */
const MOST_DERIVED = { selection: 1, keys: 4 }
/** A key is computed for a whole block only by a query that needs this share of it anyway. */
const LEAST_SHARE = 1 / 8

/** A wide column saves little time for its bytes, so it gives way as if it had been used this many milliseconds earlier. */
const WIDE_COLUMN_AGE = 60_000
const WIDE_ROW_BYTES = 20
/** Of the ledger. The scans need the rest. */
const MOST_SHARE = 0.8
/** Eviction ranks all blocks, so it drops at least this share of them. */
const LEAST_EVICTED_SHARE = 1 / 64

/** The bytes that a scan may still keep. Wide columns would only take turns with those in use, and so get what they leave. */
export type Room = Record<'narrow' | 'wide', number>

interface KeptBlock {
  values: Column
  bytes: number
  /** When the latest query that used it began. */
  usedAt: number
}

export function isWide(bytes: number, rows: number): boolean {
  return bytes > WIDE_ROW_BYTES * rows + BLOCK_BYTES
}

/** What was computed from some kept blocks. It goes with the first of them. */
interface Derived {
  kind: keyof typeof MOST_DERIVED
  expr: Expr
  sources: Column[]
  /** Undefined where it is not worth keeping. */
  result: Column | undefined
}

/**
 * The query that ran longest ago loses its newest block first. So a set of columns that does not fit loses only a part,
 * where dropping the oldest block would lose every one just before it is wanted again.
 */
export class KeptColumns implements Evictable {
  /** Reads under way, which other queries may wait for. */
  readonly reads = new Map<string, Promise<Column>>()
  readonly #blocks = new Map<string, KeptBlock>()
  /** Every kept block is a key. */
  readonly #derived = new Map<Column, Derived[]>()
  readonly #ledger: Ledger
  #bytes = 0

  constructor(ledger: Ledger) {
    this.#ledger = ledger
    ledger.addCache(this, WORTH)
  }

  get bytes(): number {
    return this.#bytes
  }

  get(name: string, usedAt: number): Column | undefined {
    const block = this.#blocks.get(name)
    if (block) block.usedAt = usedAt
    return block?.values
  }

  set(name: string, values: Column, usedAt: number): void {
    if (this.#blocks.has(name)) return
    const bytes = columnBytes(values) + BLOCK_BYTES + name.length
    this.#blocks.set(name, { values, bytes, usedAt })
    this.#derived.set(values, this.#derived.get(values) ?? [])
    this.#bytes += bytes
    this.#ledger.evict()
  }

  measureRoom(): Room {
    const [narrow, since] = [this.#ledger.capacity * MOST_SHARE, performance.now() - WIDE_COLUMN_AGE]
    return { narrow, wide: narrow - sum(this.#blocks.values(), ({ bytes, usedAt }) => (usedAt > since ? bytes : 0)) }
  }

  /** The rows that pass a condition on these columns. It is tested once for the queries that follow each other. */
  recallSelection(condition: Expr, sources: Column[], select: () => Uint32Array): Uint32Array {
    const compute = (): Column => {
      const values = select()
      return { length: values.length, values }
    }
    return (this.#recall('selection', condition, sources, compute)?.values as Uint32Array | undefined) ?? select()
  }

  /** A key for all the rows of a column, if that is a kept block and the key has few values. */
  recallKeys(
    key: Expr,
    source: Column,
    selection: Uint32Array | undefined,
    evaluate: () => Column,
  ): Column | undefined {
    const compute = (): Column | undefined => {
      try {
        const keys = evaluate()
        return keys.dictionary && keys
      } catch (error) {
        // It may be a row that no query selects.
        if (error instanceof ParquetFetchError) return undefined
        throw error
      }
    }
    return this.#recall(
      'keys',
      key,
      [source],
      (selection ?? source).length >= source.length * LEAST_SHARE ? compute : undefined,
    )
  }

  shrinkTo(bytes: number): void {
    for (const all of this.#derived.values()) {
      if (this.#bytes <= bytes) return
      this.#bytes -= sum(all.splice(0), countBytes)
    }
    const rank = ({ values, bytes, usedAt }: KeptBlock): number =>
      usedAt - (isWide(bytes, values.length) ? WIDE_COLUMN_AGE : 0)
    const ranked = this.#bytes > bytes ? [...this.#blocks].reverse().sort(([, a], [, b]) => rank(a) - rank(b)) : []
    for (const [at, [name, block]] of ranked.entries()) {
      if (this.#bytes <= bytes && at >= ranked.length * LEAST_EVICTED_SHARE) return
      this.#bytes -= block.bytes
      this.#blocks.delete(name)
      this.#derived.delete(block.values)
    }
  }

  #recall(
    kind: Derived['kind'],
    expr: Expr,
    sources: Column[],
    compute?: () => Column | undefined,
  ): Column | undefined {
    const all = this.#derived.get(sources[0])
    if (!all || !sources.every((source) => this.#derived.has(source)) || isVolatile(expr)) return undefined
    const alike = all.filter((other) => other.kind === kind)
    const known = alike.find(
      (other) => sameExpr(other.expr, expr) && other.sources.every((source, at) => source === sources[at]),
    )
    if (known || !compute) return known?.result
    const derived = { kind, expr, sources, result: compute() }
    if (alike.length === MOST_DERIVED[kind]) this.#bytes -= sum(all.splice(all.indexOf(alike[0]), 1), countBytes)
    all.push(derived)
    this.#bytes += countBytes(derived)
    this.#ledger.evict()
    return derived.result
  }
}

/** A selection is a view of a list that had room for every row. */
function countBytes({ kind, result, sources }: Derived): number {
  return BLOCK_BYTES + (kind === 'selection' ? 4 * sources[0].length : result ? columnBytes(result) : 0)
}
