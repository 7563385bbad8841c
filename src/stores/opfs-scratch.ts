import { messageOf, ParquetFetchError } from '../base/errors.ts'
import type { ScratchFile } from '../base/scratch.ts'
import { isTemporaryName, temporaryName } from '../base/token.ts'

const ENDING = '.scratch'

/**
 * A Web Lock of its name is held while a file is in use. So one without a lock is from a tab that was closed, and is
 * deleted. Undefined where the browser gives this page no OPFS, as on plain http.
 */
export async function openOpfsScratch(): Promise<ScratchFile | undefined> {
  const root = await navigator.storage?.getDirectory().catch(() => undefined)
  if (!root || !('createWritable' in FileSystemFileHandle.prototype)) return undefined
  await deleteAbandoned(root)
  const name = temporaryName() + ENDING
  const unlock = await new Promise<() => void>((held) => navigator.locks.request(name, () => new Promise<void>(held)))
  const handle = await root.getFileHandle(name, { create: true }).catch(explainFailure)
  const stream = await handle.createWritable().catch(explainFailure)
  let written: Promise<File> | undefined
  return {
    // WebKit writes the whole buffer behind a view.
    append: (bytes) => stream.write(bytes.slice()).catch(explainFailure),
    async read(offset, length) {
      written ??= stream.close().then(() => handle.getFile())
      const bytes = written.then((file) => file.slice(offset, offset + length).arrayBuffer())
      return new Uint8Array(await bytes.catch(explainFailure))
    },
    async close() {
      await (written ?? stream.abort()).catch(() => {})
      await root.removeEntry(name).finally(unlock)
    },
  }
}

async function deleteAbandoned(root: FileSystemDirectoryHandle): Promise<void> {
  for await (const name of root.keys()) {
    if (!isTemporaryName(name) || !name.endsWith(ENDING)) continue
    await navigator.locks.request(name, { ifAvailable: true }, (lock) => lock && root.removeEntry(name).catch(() => {}))
  }
}

function explainFailure(cause: unknown): never {
  const message = `The sort does not fit in memory, and its temporary file in the site's storage failed: ${messageOf(cause)}.`
  throw new ParquetFetchError('LIMIT_EXCEEDED', `${message} Free some storage, or sort fewer rows.`, { cause })
}
