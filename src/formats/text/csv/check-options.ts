import { ParquetFetchError } from '../../../base/errors.ts'
import type { CsvOptions } from './options.ts'

type Rule = [wanted: string, fits: (value: unknown) => boolean]

const BOOLEAN: Rule = ['true or false', (value) => typeof value === 'boolean']
const RULES: Record<keyof CsvOptions, Rule> = {
  delimiter: ['text without quotes or line breaks', (value) => isText(value) && /^[^\r\n"\ufeff]+$/.test(value)],
  quote: ['one character, or empty', (value) => isText(value) && /^\S?$/.test(value)],
  header: BOOLEAN,
  skipLines: ['a whole number from 0', (value) => Number.isSafeInteger(value) && (value as number) >= 0],
  encoding: ['the name of an encoding', isText],
  decimal: ["'.' or ','", (value) => value === '.' || value === ','],
  dateOrder: ["'dmy' or 'mdy'", (value) => value === 'dmy' || value === 'mdy'],
  nulls: ['an array of strings', (value) => Array.isArray(value) && value.every(isText)],
  keepEmptyRows: BOOLEAN,
}

export function checkOptions(options: CsvOptions): void {
  for (const [name, value] of Object.entries(options)) {
    if (value === undefined) continue
    const [wanted, fits] = RULES[name as keyof CsvOptions]
    if (!fits(value)) throw new ParquetFetchError('INVALID_QUERY', `csv.${name} must be ${wanted}.`)
  }
}

function isText(value: unknown): value is string {
  return typeof value === 'string'
}
