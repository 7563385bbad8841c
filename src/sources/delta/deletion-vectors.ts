import { formatUuid } from '../../arrow/bytes-text.ts'
import type { RowSelection } from '../../base/row-selection.ts'
import { percentDecode } from '../../stores/location.ts'
import type { SourceContext } from '../table-source.ts'
import { FRAME_BYTES, parseVector, readDeletionVector } from '../tables/deletion-vector.ts'
import { damaged, unsupported } from '../tables/errors.ts'
import { maxDeletedRuns } from '../tables/limits.ts'
import { fileBelow, resolveRecorded } from '../tables/paths.ts'
import type { VectorDescriptor } from './actions.ts'

const Z85 = '0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#'
const UUID_CHARACTERS = 20
/** A file of vectors starts with a byte for its version. */
const FIRST_OFFSET = 1

/** `url` is the data file's. */
export async function readVector(
  root: string,
  url: string,
  vector: VectorDescriptor,
  context: SourceContext,
): Promise<RowSelection> {
  const { storageType, pathOrInlineDv, offset = FIRST_OFFSET, sizeInBytes, cardinality } = vector
  if (storageType === 'i')
    return parseVector(
      decodeZ85(pathOrInlineDv, url).subarray(0, sizeInBytes),
      url,
      cardinality,
      maxDeletedRuns(context.session.limits),
    )
  const ref = { url: vectorUrl(root, url, vector), immutable: true }
  return readDeletionVector({ ref, offset, length: sizeInBytes + FRAME_BYTES, cardinality }, context)
}

function vectorUrl(root: string, url: string, { storageType, pathOrInlineDv }: VectorDescriptor): string {
  if (storageType === 'p') return resolveRecorded(root, undefined, percentDecode(pathOrInlineDv))
  if (storageType !== 'u') throw unsupported(root, `deletion vectors of the storage type "${storageType}"`)
  if (pathOrInlineDv.length < UUID_CHARACTERS) throw damaged(url, 'the name of its deletion vector is cut short')
  const folder = pathOrInlineDv.slice(0, -UUID_CHARACTERS)
  const uuid = formatUuid(decodeZ85(pathOrInlineDv.slice(-UUID_CHARACTERS), url))
  return fileBelow(root, `${folder && `${folder}/`}deletion_vector_${uuid}.bin`)
}

/** Five characters are the digits of four big-endian bytes. */
function decodeZ85(text: string, url: string): Uint8Array {
  const view = new DataView(new ArrayBuffer(4 * Math.ceil(text.length / 5)))
  for (let group = 0; 5 * group < text.length; group++) {
    let value = 0
    for (let at = 5 * group; at < 5 * group + 5; at++) {
      const digit = at < text.length ? Z85.indexOf(text[at]) : -1
      value = value * 85 + digit
      if (digit < 0 || value >= 2 ** 32)
        throw damaged(url, 'the log describes its deletion vector in text that is not Z85')
    }
    view.setUint32(4 * group, value)
  }
  return new Uint8Array(view.buffer)
}
