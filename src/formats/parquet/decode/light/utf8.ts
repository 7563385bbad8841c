import { offsetsOf } from '../../../../arrow/storage.ts'
import type { Column } from '../../../../arrow/types.ts'
import type { Kernel } from '../../../../base/kernel.ts'
import { PageFault } from '../failure.ts'

/** So much text stays in the processor's first cache between its copy and its check. */
const STRETCH_BYTES = 16 * 1024

/** Arrow demands it of each string. */
export function checkUtf8(column: Column, kernel: Kernel): void {
  const bytes = column.values as Uint8Array
  const { stage, routines, results } = kernel.takeHeap('page')
  let isAscii = true
  for (let at = 0; at < bytes.length; ) {
    const stretch = bytes.subarray(at, at + STRETCH_BYTES)
    stage.set(stretch)
    const sound = routines.checkUtf8(stretch.length)
    if (sound <= 0) throw notUtf8()
    isAscii &&= results[0] === 1
    at += sound
  }
  if (isAscii) return
  // The whole is sound, so each string is if none starts inside a character.
  const offsets = offsetsOf(column)
  for (let row = 0; row < column.length; row++) if ((bytes[offsets[row]] & 0xc0) === 0x80) throw notUtf8()
}

function notUtf8(): Error {
  return new PageFault("its text is not UTF-8; `types` can read the column as 'binary'")
}
