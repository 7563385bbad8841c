import type { DataType } from '../../../arrow/types.ts'
import type { TextInput } from '../format.ts'
import { BOOL, FLOAT64, INT64, STRING, TIME_GUESSES } from '../guesses.ts'
import { isDotted, proveOrder } from './dates.ts'
import { type DecimalMark, proveMark } from './numbers.ts'
import type { CsvOptions } from './options.ts'
import { createParser, isDated, isNumeric, type Spelling } from './spelling.ts'

export interface SampledColumn {
  name: string
  /** Trimmed, and without the empty ones. */
  values: string[]
}

/** The first that fits every sampled value wins. */
const GUESSES = [BOOL, INT64, FLOAT64, ...TIME_GUESSES]

export function inferSpellings(columns: SampledColumn[], delimiter: string, input: TextInput<CsvOptions>): Spelling[] {
  const { options, types, expected, agree } = input
  const marks = columns.map(({ name, values }) => {
    const mark = proveMark(values)
    // Between commas, "1,5" is as likely a list as a number.
    return mark === ',' && delimiter[0] === ',' && !types.has(name) ? undefined : mark
  })
  const orders = columns.map(({ values }) => proveOrder(values))
  const fileMark = findUnanimous(marks)
  const fileOrder = findUnanimous(orders)
  // Files with semicolons often come from where 1.234 means a thousand and more.
  const usualMark: DecimalMark | undefined = delimiter[0] === ';' || marks.includes(',') ? undefined : '.'

  return columns.map(({ name, values }, index) => {
    const wanted = types.get(name)
    const declared = wanted !== undefined
    const ownMark = options.decimal ?? marks[index]
    const mark = ownMark ?? fileMark ?? usualMark
    // Digits in groups, with no fraction anywhere, may be telephone numbers.
    const grouped = !!ownMark || (!!fileMark && (declared || !values.some((value) => /[^\d.,+-]/.test(value))))
    // The countries that write dates with dots put the day first.
    const order = options.dateOrder ?? orders[index] ?? fileOrder ?? (isDotted(values) ? 'dmy' : undefined)
    const style = { declared, mark, grouped, order }

    function fits(type: DataType): boolean {
      const parse = createParser({ ...style, type })
      return !parse || values.every((value) => parse(value) !== undefined)
    }
    const candidates = [expected.get(name)?.type ?? [], values.length > 0 ? GUESSES : []].flat()
    const type = wanted ?? candidates.find(fits) ?? STRING
    if (!createParser({ ...style, type })) return { ...style, type: STRING }
    const [subject, own] = isDated(type) ? ['order', order] : ['mark', isNumeric(type) ? mark : undefined]
    return { ...style, type, disputed: own !== undefined && agree(`${subject} of ${name.toLowerCase()}`, own) !== own }
  })
}

function findUnanimous<T>(votes: (T | undefined)[]): T | undefined {
  const cast = new Set(votes.filter((vote) => vote !== undefined))
  return cast.size === 1 ? [...cast][0] : undefined
}
