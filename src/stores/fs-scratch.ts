import { open, unlink } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { messageOf, ParquetFetchError } from '../base/errors.ts'
import type { ScratchFile } from '../base/scratch.ts'
import { temporaryName } from '../base/token.ts'

const OWNER_ONLY = 0o600

/** The file loses its name at once, so the system frees it even if the process is killed. */
export async function openFileScratch(): Promise<ScratchFile> {
  const path = join(tmpdir(), temporaryName())
  const file = await open(path, 'wx+', OWNER_ONLY).catch(explainFailure)
  await unlink(path).catch(explainFailure)
  return {
    append: (bytes) => file.writeFile(bytes).catch(explainFailure),
    async read(offset, length) {
      const bytes = new Uint8Array(length)
      const { bytesRead } = await file.read(bytes, 0, length, offset).catch(explainFailure)
      return bytesRead === length ? bytes : explainFailure('it was cut short')
    },
    close: () => file.close(),
  }
}

function explainFailure(cause: unknown): never {
  const message = `The sort does not fit in memory, and its temporary file in ${tmpdir()} failed: ${messageOf(cause)}.`
  throw new ParquetFetchError('LIMIT_EXCEEDED', `${message} Set TMPDIR to a folder with room, or raise \`memory\`.`, {
    cause,
  })
}
