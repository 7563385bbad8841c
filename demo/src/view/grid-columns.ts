import type { Field } from 'apache-arrow'
import { formatValue } from '../model/format.ts'
import { BLOCK_ROWS } from '../model/limits.ts'
import type { Result } from '../model/result.ts'

const CHARACTER_WIDTH = 8.4
const TEXT_CHARACTER_WIDTH = 7
const CAPITAL_WIDTH = 9.8
const PADDING = 26
const MAX_CHARACTERS = 34
const SORT_MARK_CHARACTERS = 2

export const widthOfDigits = (characters: number): number => Math.ceil(characters * CHARACTER_WIDTH + PADDING)

/** Sizes each column by its first rows, once, so that nothing shifts while scrolling or filtering. */
export function columnWidths(result: Result, known: Map<Field, number>): number[] {
  return result.fields.map((field) => {
    let width = known.get(field)
    if (width !== undefined) return width
    width = widthOfText(field.name.slice(0, MAX_CHARACTERS)) + SORT_MARK_CHARACTERS * CHARACTER_WIDTH
    for (let index = 0; index < BLOCK_ROWS; index++) {
      const row = result.row(index)
      if (!row) break
      width = Math.max(width, widthOfText(formatValue(row[field.name], MAX_CHARACTERS)))
      known.set(field, width)
    }
    return width
  })
}

function widthOfText(text: string): number {
  const digits = text.replace(/\D/g, '').length
  const capitals = text.replace(/[^A-Z]/g, '').length
  const others = text.length - digits - capitals
  return Math.ceil(digits * CHARACTER_WIDTH + capitals * CAPITAL_WIDTH + others * TEXT_CHARACTER_WIDTH + PADDING)
}
