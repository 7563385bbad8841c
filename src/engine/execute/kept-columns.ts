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

/** Such a column saves little time for its bytes, so it gives way as if it had been used this many milliseconds earlier. */
const WIDE_ROW_BYTES = 20
const WIDE_COLUMN_AGE = 60_000

/** Of the ledger. The scans need the rest. */
const MOST_SHARE = 0.8

interface KeptColumn {
  blocks: Map<string, Column>
  bytes: number
  usedAt: number
  isWide: boolean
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
 * The column that was used longest ago loses its newest block first. So a set of columns that does not fit loses only
 * a part, where dropping the oldest block would lose every one just before it is wanted again.
 */
export class KeptColumns implements Evictable {
  /** Reads under way, which other queries may wait for. */
  readonly reads = new Map<string, Promise<Column>>()
  readonly #columns = new Map<string, KeptColumn>()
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

  get(column: string, block: string): Column | undefined {
    const kept = this.#columns.get(column)
    if (kept) kept.usedAt = performance.now()
    return kept?.blocks.get(block)
  }

  set(column: string, block: string, values: Column): void {
    const { blocks, bytes } = this.#columns.get(column) ?? { blocks: new Map(), bytes: 0 }
    if (blocks.has(block)) return
    const added = columnBytes(values) + BLOCK_BYTES
    const isWide = added > WIDE_ROW_BYTES * values.length + BLOCK_BYTES
    this.#columns.set(column, {
      blocks: blocks.set(block, values),
      bytes: bytes + added,
      usedAt: performance.now(),
      isWide,
    })
    this.#derived.set(values, this.#derived.get(values) ?? [])
    this.#bytes += added
    this.#ledger.evict()
  }

  /** Whether rows of these bytes are worth keeping. Wide ones would only take turns with the columns in use. */
  admits(bytes: number, values: number): boolean {
    if (bytes <= WIDE_ROW_BYTES * values) return true
    const inUse = [...this.#columns.values()].filter(({ usedAt }) => usedAt > performance.now() - WIDE_COLUMN_AGE)
    return bytes + sum(inUse, (kept) => kept.bytes) <= this.#ledger.capacity * MOST_SHARE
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
    const rank = ({ usedAt, isWide }: KeptColumn): number => usedAt - (isWide ? WIDE_COLUMN_AGE : 0)
    for (const [column, kept] of [...this.#columns].sort(([, a], [, b]) => rank(a) - rank(b))) {
      for (const [block, values] of [...kept.blocks].reverse()) {
        if (this.#bytes <= bytes) return
        this.#bytes -= columnBytes(values) + BLOCK_BYTES
        kept.bytes -= columnBytes(values) + BLOCK_BYTES
        kept.blocks.delete(block)
        this.#derived.delete(values)
      }
      this.#columns.delete(column)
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
