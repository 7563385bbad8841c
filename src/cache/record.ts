// A cached footer as bytes: checksum (8), header length (4), the header as JSON, then the regions end to end.

import { checksum } from './checksum.ts'
import type { CachedFooter } from './types.ts'

const FORMAT = 1
const HEADER_AT = 12

interface Header extends Omit<CachedFooter, 'regions'> {
  format: number
  key: string
  regions: [offset: number, length: number][]
}

export function packFooter(
  key: string,
  { size, version, confirmedAt, regions }: CachedFooter,
): Uint8Array<ArrayBuffer> {
  const places = regions.map(({ offset, bytes }): [number, number] => [offset, bytes.length])
  const header: Header = { format: FORMAT, key, size, version, confirmedAt, regions: places }
  const parts = [new TextEncoder().encode(JSON.stringify(header)), ...regions.map((region) => region.bytes)]
  const record = new Uint8Array(parts.reduce((sum, part) => sum + part.length, HEADER_AT))
  let at = HEADER_AT
  for (const part of parts) {
    record.set(part, at)
    at += part.length
  }
  const view = new DataView(record.buffer)
  view.setUint32(8, parts[0].length)
  view.setBigUint64(0, checksum(record.subarray(8)))
  return record
}

/** Undefined for a record that is damaged, of another format, or of another key. */
export function unpackFooter(key: string, record: unknown): CachedFooter | undefined {
  if (!(record instanceof Uint8Array) || record.length < HEADER_AT) return undefined
  const view = new DataView(record.buffer, record.byteOffset, record.length)
  if (view.getBigUint64(0) !== checksum(record.subarray(8))) return undefined
  let at = HEADER_AT + view.getUint32(8)
  const header: Header = JSON.parse(new TextDecoder().decode(record.subarray(HEADER_AT, at)))
  if (header.format !== FORMAT || header.key !== key) return undefined
  const regions = header.regions.map(([offset, length]) => {
    at += length
    return { offset, bytes: record.subarray(at - length, at) }
  })
  return { size: header.size, version: header.version, confirmedAt: header.confirmedAt, regions }
}
