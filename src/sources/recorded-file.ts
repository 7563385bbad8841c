import { hasCode } from '../base/errors.ts'
import type { FileRef } from '../io/types.ts'

/** A file as a table's metadata records it. */
export interface RecordedRef extends FileRef {
  /** Where it lies if it is not at `url`. Paimon's writers name a partition's folder in two ways. */
  otherUrl?: string
}

/**
 * Opens a file whose recorded size or place may be wrong. Tools that move an Iceberg table rewrite the paths in its
 * delete files, and leave their old sizes in the manifests. If the second try fails too, the first failure stands.
 */
export async function openRecorded<Opened>(ref: RecordedRef, open: (ref: FileRef) => Promise<Opened>): Promise<Opened> {
  try {
    return await open(ref)
  } catch (error) {
    const { url, otherUrl, size, immutable } = ref
    const isElsewhere = otherUrl && (hasCode(error, 'NOT_FOUND') || hasCode(error, 'ACCESS_DENIED'))
    const isResized =
      immutable && size !== undefined && (hasCode(error, 'FILE_CHANGED') || hasCode(error, 'INVALID_FILE'))
    if (!isElsewhere && !isResized) throw error
    return open(isElsewhere ? { url: otherUrl, size, immutable } : { url, immutable }).catch(() =>
      Promise.reject(error),
    )
  }
}
