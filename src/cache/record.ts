// Parts of one version of a file, as stored: checksum (8), header length (4), the header as JSON, then the parts.

import { joinBytes } from '../base/bytes.ts'
import { hashBytes } from '../base/hash.ts'
import type { CachedFooter } from './types.ts'

/** Format 2 had the same layout, but held private files under the keys of public ones. */
const FORMAT = 3
const HEADER_AT = 12

interface Header extends Omit<CachedFooter, 'regions'> {
  format: number
  key: string
  regions: [offset: number, length: number][]
}

export function packRecord(
  key: string,
  { size, version, confirmedAt, regions }: CachedFooter,
): Uint8Array<ArrayBuffer> {
  const places = regions.map(({ offset, bytes }): [number, number] => [offset, bytes.length])
  const header: Header = { format: FORMAT, key, size, version, confirmedAt, regions: places }
  const json = new TextEncoder().encode(JSON.stringify(header))
  const parts = [new Uint8Array(HEADER_AT), json, ...regions.map(({ bytes }) => bytes)]
  const record = joinBytes(parts) as Uint8Array<ArrayBuffer>
  const view = new DataView(record.buffer)
  view.setUint32(8, json.length)
  view.setBigUint64(0, checksumOf(record))
  return record
}

/** Undefined for a record that is damaged, of another format, or of another key. */
export function unpackRecord(key: string, record: unknown): CachedFooter | undefined {
  if (!(record instanceof Uint8Array) || record.length < HEADER_AT) return undefined
  const view = new DataView(record.buffer, record.byteOffset, record.length)
  if (view.getBigUint64(0) !== checksumOf(record)) return undefined
  let at = HEADER_AT + view.getUint32(8)
  const header: Header = JSON.parse(new TextDecoder().decode(record.subarray(HEADER_AT, at)))
  if (header.format !== FORMAT || header.key !== key) return undefined
  const regions = header.regions.map(([offset, length]) => {
    at += length
    return { offset, bytes: record.subarray(at - length, at) }
  })
  return { size: header.size, version: header.version, confirmedAt: header.confirmedAt, regions }
}

function checksumOf(record: Uint8Array): bigint {
  return BigInt(`0x${hashBytes(record.subarray(8))}`)
}
