import { DataType, type Field } from 'apache-arrow'
import { isNumeric, isTemporal } from '../model/format.ts'
import { BLOCK_ROWS, MAX_CELL_CHARACTERS } from '../model/limits.ts'
import type { Result } from '../model/result.ts'
import { lineOf } from '../model/value-text.ts'

/** A little over a digit of the page's font, and of those that may stand in for it. */
const CHARACTER_WIDTH = 8.6
const TEXT_CHARACTER_WIDTH = 7
const CAPITAL_WIDTH = 9.8
const PADDING = 26
const MAX_CHARACTERS = 34
const SORT_MARK_CHARACTERS = 2
/** Holds a summary. */
const USUAL_WIDTH = 124
const LEAST_WIDTH = 48

export const widthOfDigits = (characters: number): number => Math.ceil(characters * CHARACTER_WIDTH + PADDING)

/**
 * Text is sized once, by the first rows seen, so that nothing shifts while scrolling. Numbers and times are never cut:
 * their columns grow with the rows on screen, and cannot be dragged narrower than those.
 */
export class ColumnWidths {
  readonly #fitted = new Map<Field, number>()
  readonly #dragged = new Map<Field, number>()

  resize(field: Field, width: number): void {
    this.#dragged.set(field, width)
  }

  /** For the rows from `first` to `last` on screen. */
  of(result: Result, first: number, last: number): number[] {
    return result.fields.map((field) => {
      const { name, type } = field
      const textsOf = (from: number, to: number, max: number): string[] => cellTexts(field, result, from, to, max)
      const isWhole = isNumeric(type) || isTemporal(type) || DataType.isTime(type) || DataType.isDuration(type)
      const onScreen = isWhole ? textsOf(first, last, MAX_CELL_CHARACTERS) : []
      const least = Math.max(LEAST_WIDTH, ...onScreen.map(({ length }) => widthOfDigits(length)))
      const sample = this.#fitted.has(field) ? [] : textsOf(first, first + BLOCK_ROWS, MAX_CHARACTERS)
      const heading = widthOfHeading(name.slice(0, MAX_CHARACTERS))
      const fitted = Math.max(this.#fitted.get(field) ?? USUAL_WIDTH, heading, least, ...sample.map(widthOfText))
      if (result.row(first)) this.#fitted.set(field, fitted)
      return Math.max(least, this.#dragged.get(field) ?? fitted)
    })
  }
}

/** Holds the heading and all the text of the rows from `first` to `last`. */
export function widthToFit(field: Field, result: Result, first: number, last: number): number {
  const texts = cellTexts(field, result, first, last, MAX_CELL_CHARACTERS)
  return Math.max(USUAL_WIDTH, widthOfHeading(field.name), ...texts.map(widthOfText))
}

function cellTexts({ name, type }: Field, result: Result, first: number, last: number, max: number): string[] {
  const rows = Array.from({ length: last - first + 1 }, (_, line) => result.row(first + line))
  return rows.flatMap((row) => (row ? [lineOf(row[name], type, max)] : []))
}

const widthOfHeading = (name: string): number => widthOfText(name) + SORT_MARK_CHARACTERS * CHARACTER_WIDTH

function widthOfText(text: string): number {
  const digits = text.replace(/\D/g, '').length
  const capitals = text.replace(/[^A-Z]/g, '').length
  const others = text.length - digits - capitals
  return Math.ceil(digits * CHARACTER_WIDTH + capitals * CAPITAL_WIDTH + others * TEXT_CHARACTER_WIDTH + PADDING)
}
