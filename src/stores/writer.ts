import { inFile, ParquetFetchError } from '../base/errors.ts'
import type { AtomicWriter } from '../base/options.ts'

/** A store's side of one write. Its calls come one at a time, and none after `publish` succeeds or `discard`. */
export interface Draft {
  /** Keeps no reference to `bytes` once it resolves. */
  append(bytes: Uint8Array): Promise<void>
  publish(): Promise<void>
  discard(): Promise<void>
  /** May come at any time: makes the `append` under way end early. */
  interrupt?(reason: Error): void
}

/** Whether the writer is through with the bytes once `write` resolves. One that a user made or wrapped may not be. */
export function keepsNoBytes(writer: AtomicWriter): boolean {
  return 'keepsNoBytes' in writer.write
}

/** Gives every store's writer the same rules: calls run in order, any failure aborts, and `abort` is always safe. */
export function atomicWriter(url: string, draft: Draft): AtomicWriter {
  let queue: Promise<unknown> = Promise.resolve()
  let committed: Promise<void> | undefined
  let failure: unknown
  let discarded: Promise<void> | undefined

  // The first failure is the one to report, and what a failed clean-up leaves behind is never listed.
  const discard = (): Promise<void> => (discarded ??= draft.discard().catch(() => {}))

  function enqueue(task: () => Promise<void>): Promise<void> {
    const done = queue.then(async () => {
      try {
        if (failure) throw failure
        await task()
      } catch (error) {
        failure ??= inFile(error, url)
        await discard()
        throw failure
      }
    })
    queue = done.catch(() => {})
    return done
  }

  const writer: AtomicWriter = {
    async write(bytes) {
      if (committed) throw new ParquetFetchError('INVALID_QUERY', 'Write before `commit()`, not after it.', { url })
      return enqueue(async () => {
        if (bytes instanceof Uint8Array) return draft.append(bytes)
        throw new ParquetFetchError('INVALID_QUERY', '`write()` takes a Uint8Array. Encode text with a TextEncoder.')
      })
    },
    commit: () => (committed ??= enqueue(() => draft.publish())),
    async abort() {
      // A commit under way may already have taken effect, so it runs to its end.
      if (committed) return void (await queue)
      const reason = new ParquetFetchError('INVALID_QUERY', 'The writer was aborted. Create another.', { url })
      failure ??= reason
      draft.interrupt?.(reason)
      await queue
      await discard()
    },
  }
  Object.assign(writer.write, { keepsNoBytes: true })
  return writer
}
