// The types that text is taken for when nobody has named one.

import type { DataType } from '../../arrow/types.ts'

export const STRING: DataType = { kind: 'string' }
export const BOOL: DataType = { kind: 'bool' }
export const INT64: DataType = { kind: 'int', bits: 64, signed: true }
export const FLOAT64: DataType = { kind: 'float', bits: 64 }

/** The first that fits every sampled value wins. */
export const TIME_GUESSES: DataType[] = [
  { kind: 'date' },
  { kind: 'timestamp', unit: 'us' },
  { kind: 'timestamp', unit: 'us', zone: 'UTC' },
  { kind: 'timestamp', unit: 'ns' },
  { kind: 'timestamp', unit: 'ns', zone: 'UTC' },
  { kind: 'time', unit: 'us' },
  { kind: 'time', unit: 'ns' },
]

/** Whether text in the standard spelling may be guessed to be of this type. A cast takes more, such as `007` or `yes`. */
export function suitsGuess(type: DataType, text: string): boolean {
  switch (type.kind) {
    case 'bool':
      return /^(?:true|false)$/i.test(text)
    case 'int':
      return /^(?:0|-?[1-9]\d*)$/.test(text)
    case 'float':
      return /\d/.test(text) ? !isCode(text) && suitsDouble(text) : text !== 'Nan'
    case 'date':
      return !text.includes(':')
    case 'time':
      return text.length >= 8
    case 'timestamp':
      // A time with an offset and one without are not on the same clock.
      return /:.*[ZU+-]/i.test(text) === (type.zone !== undefined)
    default:
      return true
  }
}

/** `007` and `+4930123` are codes: a number would lose their first character. */
function isCode(text: string): boolean {
  return /^(?:[+-]?0\d|\+\d+$)/.test(text)
}

/** False where a double would drop digits that were written on purpose, as in a long identifier. */
function suitsDouble(text: string): boolean {
  const value = Number(text)
  if (text.length <= 15 || String(value) === text || /e/i.test(text)) return true
  if (!text.includes('.')) return Number.isSafeInteger(value)
  return Math.abs(value) < 2 ** 53 && text.replace(/\D/g, '').replace(/^0+|0+$/g, '').length <= 17
}
