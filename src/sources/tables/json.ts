import { isRecord } from '../../base/is-record.ts'
import { parseExactJson } from '../../base/json.ts'
import { damaged } from './errors.ts'

export type JsonObject = Record<string, unknown>

export function decodeText(bytes: Uint8Array, url: string): string {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes)
  } catch {
    throw damaged(url, 'it is not UTF-8 text')
  }
}

/** A JSON object. By default, an integer that a number cannot hold exactly is a bigint. */
export function parseJson(input: Uint8Array | string, url: string, parse = parseExactJson): JsonObject {
  const text = typeof input === 'string' ? input : decodeText(input, url)
  let value: unknown
  try {
    value = parse(text)
  } catch {
    throw damaged(url, 'it holds JSON that is malformed or cut short')
  }
  if (!isRecord(value)) throw damaged(url, 'it holds JSON that is not an object')
  return value
}
