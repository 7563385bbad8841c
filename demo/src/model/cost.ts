// What may be read without asking. Every cost comes from the library's `explain()`.

import type { Plan } from 'parquet-fetch'
import { MAX_CACHED_BYTES, MAX_DESCRIBED_FILES, MAX_UNASKED_BYTES, MAX_UNASKED_ROWS } from './limits.ts'
import type { Opened } from './opened.ts'
import type { Result } from './result.ts'
import type { Input } from './view.ts'

export interface Cost {
  /** Undefined where it is not known, or nothing goes over the network. */
  bytes: number | undefined
  /** It is paid without a click. */
  isSmall: boolean
}

export class Pricing {
  /** The budget of a statement that no one has asked for, in case its plan was too hopeful. */
  readonly unaskedBytes: number
  readonly #isLocal: boolean
  readonly #isCached: boolean
  readonly #isTooLarge: boolean

  constructor({ dataset: { table, files } }: Opened, input: Input) {
    this.#isLocal = 'files' in input
    this.unaskedBytes = MAX_UNASKED_BYTES[this.#isLocal ? 'local' : 'remote']
    this.#isCached = table !== undefined || files.every(({ version }) => version !== undefined)
    // A plan opens every file, and a table has not yet paid for its files' footers.
    this.#isTooLarge = table !== undefined && files.length > MAX_DESCRIBED_FILES
  }

  /** Of a statement, and of later ones that read the same bytes again if the cache cannot hold them. */
  async costOf(result: Result, statement: string, later: string[] = []): Promise<Cost> {
    if (this.#isTooLarge && result.relation.dataset) return { bytes: undefined, isSmall: false }
    const plan = await result.explain(statement)
    let { bytes } = plan.likely
    const isKept = this.#isCached && Math.max(plan.bytes, bytes) <= MAX_CACHED_BYTES
    if (!isKept && !this.#isLocal) for (const text of later) bytes += (await result.explain(text)).likely.bytes
    const isSmall = bytes <= this.unaskedBytes && countRowsRead(plan) <= MAX_UNASKED_ROWS
    return { bytes: this.#isLocal ? undefined : bytes, isSmall }
  }
}

function countRowsRead({ files }: Plan): number {
  return files.flatMap((file) => file.rowGroups).reduce((sum, group) => sum + (group.skipped ? 0 : group.numRows), 0)
}
