// Local spellings of numbers and dates. They are respelt in the standard way, and arrow/parse.ts does the rest.

import { textParser } from '../../../arrow/parse.ts'
import { parseTimestamp } from '../../../arrow/temporal.ts'
import type { DataType, Scalar } from '../../../arrow/types.ts'
import { suitsGuess } from '../guesses.ts'
import { type DateOrder, respellDate } from './dates.ts'
import { type DecimalMark, isSpecialFloat, respellNumber } from './numbers.ts'

/** How one column spells its values. */
export interface Spelling {
  type: DataType
  /** The user named the type, so `007` is 7 and `yes` is true. */
  declared: boolean
  /** Undefined where nothing shows which mark is the decimal one: only bare digits are then safe to read. */
  mark: DecimalMark | undefined
  /** Thousands may be set apart. */
  grouped: boolean
  order: DateOrder | undefined
  /** Another file of the scan has the other mark or order in this column. */
  disputed?: boolean
}

export function isNumeric({ kind }: DataType): boolean {
  return kind === 'int' || kind === 'float' || kind === 'decimal'
}

export function isDated({ kind }: DataType): boolean {
  return kind === 'date' || kind === 'timestamp'
}

/** Takes trimmed text that is not empty, and gives undefined if it does not fit. Undefined for the types that stay text. */
export function createParser(spelling: Spelling): ((text: string) => Scalar | undefined) | undefined {
  const parse = textParser(spelling.type)
  if (!parse) return undefined
  return (text) => {
    const standard = isInDispute(text, spelling) ? undefined : respell(text, spelling)
    return standard !== undefined && (spelling.declared || suitsGuess(spelling.type, standard))
      ? parse(standard)
      : undefined
  }
}

function respell(text: string, { type, mark, grouped, order }: Spelling): string | undefined {
  if (isDated(type)) return respellDate(text, order)
  if (!isNumeric(type) || isSpecialFloat(text)) return text
  return !mark && text.includes('.') ? undefined : respellNumber(text, mark ?? '.', grouped)
}

/** Whether another file of the scan would read this text as another value. */
export function isInDispute(text: string, { type, disputed }: Spelling): boolean {
  if (!disputed) return false
  const [one, other] = isDated(type)
    ? (['dmy', 'mdy'] as const).map((order) => parseTimestamp(respellDate(text, order) ?? ''))
    : (['.', ','] as const).map((mark) => respellNumber(text, mark, true))
  return one !== undefined && other !== undefined && one !== other
}
