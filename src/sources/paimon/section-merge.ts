import { quiet } from '../../base/quiet.ts'
import type { RowSelection } from '../../base/row-selection.ts'
import type { SourceContext } from '../table-source.ts'
import { perScan } from '../tables/files.ts'
import { FILES_AHEAD, type MergeInput, mergeKeys } from './merge.ts'
import type { PaimonSchema } from './schema.ts'

/** What reading a large file's keys holds at a time: a batch, and the next that is on its way. */
const STREAM_BYTES = 8 << 20
/** How much larger than its file the keys of a small file may be once decoded. */
const EXPANSION = 8

export interface MergedFile {
  size: number
  /** The scan reads its rows, and not only its keys. */
  isWanted: boolean
  inputFor(context: SourceContext): MergeInput
}

/** A scan opens many files ahead, each perhaps of another bucket. Their merges take turns, in the order asked. */
class MergeQueue {
  readonly #waiting: { bytes: number; start(): void }[] = []
  readonly #limit: number
  #held = 0

  constructor(limit: number) {
    this.#limit = limit
  }

  async run(bytes: number, merge: () => Promise<void>): Promise<void> {
    await new Promise<void>((start) => {
      this.#waiting.push({ bytes, start })
      this.#admit()
    })
    try {
      await merge()
    } finally {
      this.#held -= bytes
      this.#admit()
    }
  }

  #admit(): void {
    while (this.#waiting.length > 0 && (this.#held === 0 || this.#held + this.#waiting[0].bytes <= this.#limit)) {
      const [next] = this.#waiting.splice(0, 1)
      this.#held += next.bytes
      next.start()
    }
  }
}

/** Gives the function for the deleted rows of `files[at]`. The first call of a scan starts the one merge of them all. */
export function sectionMerge(
  files: MergedFile[],
  schema: PaimonSchema,
): (at: number, context: SourceContext) => Promise<RowSelection> {
  function start(context: SourceContext): (Promise<RowSelection> | undefined)[] {
    const inputs = files.map((file) => file.inputFor(context))
    const awaited = new Map<MergeInput, { resolve(rows: RowSelection): void; reject(error: unknown): void }>()
    const results = inputs.map((input, at) =>
      files[at].isWanted
        ? quiet(new Promise<RowSelection>((resolve, reject) => awaited.set(input, { resolve, reject })))
        : undefined,
    )
    const queue = perScan(context, MergeQueue, () => new MergeQueue(Math.min(64 << 20, context.ledger.stateLimit / 2)))
    const bytes = files
      .slice(0, FILES_AHEAD)
      .reduce((sum, { size }) => sum + Math.min(STREAM_BYTES, EXPANSION * size), 0)
    const merging = queue.run(bytes, async () => {
      context.signal.throwIfAborted()
      for await (const [input, rows] of mergeKeys(inputs, schema)) {
        awaited.get(input)?.resolve(rows)
        awaited.delete(input)
      }
    })
    merging.catch((error) => {
      for (const { reject } of awaited.values()) reject(error)
    })
    return results
  }

  return (at, context) => {
    const known = context.shared.get(files) as ReturnType<typeof start> | undefined
    const results = known?.[at] ? known : start(context)
    const rows = results[at] as Promise<RowSelection>
    // The scan lets go of a file's deleted rows when it is through with that file, so they are not kept here.
    results[at] = undefined
    context.shared.set(files, results)
    return rows
  }
}
