export type DecimalMark = '.' | ','

const PLAIN = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i
const GROUPED = {
  '.': /^[+-]?[1-9]\d{0,2}(?:([, '’\u00a0\u202f])\d{3}(?:\1\d{3})*|(?:,\d\d)+,\d{3})(?:\.\d+)?$/,
  ',': /^[+-]?[1-9]\d{0,2}([. '’\u00a0\u202f])\d{3}(?:\1\d{3})*(?:,\d+)?$/,
}
/** Longer text is no number that any type holds. */
const MAX_LENGTH = 400

/** The number with a point and no groups. If `grouped`, the other mark, a space or an apostrophe may set thousands apart. */
export function respellNumber(given: string, mark: DecimalMark, grouped: boolean): string | undefined {
  if (given.length > MAX_LENGTH) return undefined
  let text = given[0] === '−' ? `-${given.slice(1)}` : given
  if (grouped && GROUPED[mark].test(text)) text = text.replace(mark === '.' ? /[^\d.+-]/g : /[^\d,+-]/g, '')
  if (mark === ',') text = text.includes('.') ? '' : text.replace(',', '.')
  return PLAIN.test(text) ? text : undefined
}

/** The decimal mark that these values prove: all are numbers with it, and one is no number with the other. */
export function proveMark(values: string[]): DecimalMark | undefined {
  const fits = (value: string, mark: DecimalMark): boolean => respellNumber(value, mark, true) !== undefined
  const proves = (mark: DecimalMark, other: DecimalMark): boolean =>
    values.every((value) => fits(value, mark) || isSpecialFloat(value)) &&
    values.some((value) => value.includes(mark) && !fits(value, other))
  return proves('.', ',') ? '.' : proves(',', '.') ? ',' : undefined
}

export function isSpecialFloat(text: string): boolean {
  return /^[+-]?(?:nan|inf(?:inity)?)$/i.test(text)
}
