import { parse } from 'lossless-json'

const LONG_INTEGER = /^-?\d{16,40}$/

/** Like `JSON.parse`, but an integer that a number cannot hold exactly is a bigint, or what `convert` makes of that. */
export function parseExactJson(text: string, convert = (integer: bigint): unknown => integer): unknown {
  // The native parser is several times as fast.
  if (!/(?:^|[:,[])\s*-?\d{16}/.test(text)) return JSON.parse(text)
  const parseNumber = (digits: string): unknown =>
    LONG_INTEGER.test(digits) && !Number.isSafeInteger(Number(digits)) ? convert(BigInt(digits)) : Number(digits)
  return parse(text, null, { parseNumber, onDuplicateKey: ({ newValue }) => newValue })
}
