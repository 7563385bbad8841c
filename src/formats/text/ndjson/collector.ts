// Gathers where the values of each field lie in a block, and then makes columns of them.

import { childFields } from '../../../arrow/storage.ts'
import type { Column, Field } from '../../../arrow/types.ts'
import { ParquetFetchError } from '../../../base/errors.ts'
import { sum } from '../../../base/sum.ts'
import { findValidity, growSpans, NULL_CELL, readText } from '../cells.ts'
import { MAX_JSON_VALUES } from '../limits.ts'
import { excerpt, misfit } from '../lines.ts'
import { findAcceptedKinds, isJsonField, QUOTED_FLOAT, readLeaf } from './leaves.ts'
import {
  CLOSE_BRACE,
  CLOSE_BRACKET,
  createKeyToken,
  NULL,
  OPEN_BRACE,
  OPEN_BRACKET,
  type Scanner,
  TEXT,
  type Token,
} from './scanner.ts'

/** How many of an object's fields are compared with a key's bytes before it is looked up as a string. */
const KEYS_TRIED = 16

/** What the collectors of one block share. */
export interface Gathering {
  scanner: Scanner
  /** The dotted names whose types the user gave. */
  declared: string[]
  /** The values that the current record may still have. */
  valuesLeft: number
}

/** The values of one field. Rows that it is never given are null. */
export class Collector {
  readonly children: Collector[]
  /** The values in one row, but for the items of lists. */
  readonly width: number
  /** False: its values are only passed over. */
  isWanted = true
  /** A key that is none of its fields is passed over, and not an error. */
  dropsOtherKeys: boolean
  readonly #field: Field
  readonly #gathering: Gathering
  /** The name by which `types` would reach it, or the list that it is in. */
  readonly #path: string
  readonly #declared: boolean
  readonly #kinds: number
  readonly #isJson: boolean
  /** The byte that opens its values, if they are nested. */
  readonly #opening: number
  readonly #key: Token
  readonly #places: Map<string, number>
  /** For each row, where its value lies; for a list or a map, its first item and the one after its last. */
  #spans = new Int32Array(0)
  #itemCount = 0

  constructor(field: Field, gathering: Gathering, path = '', declared = false, inList = false) {
    const { kind } = field.type
    this.#field = field
    this.#gathering = gathering
    this.#path = path
    this.#declared = declared
    this.#kinds = findAcceptedKinds(field, declared)
    this.#isJson = isJsonField(field)
    this.#opening = kind === 'list' ? OPEN_BRACKET : kind === 'struct' || kind === 'map' ? OPEN_BRACE : -1
    this.#key = createKeyToken(field.name)
    const fields = childFields(field.type)
    this.#places = new Map(fields.map(({ name }, at) => [name, at]))
    this.children = fields.map((child) => {
      const isItem = inList || kind !== 'struct'
      const childPath = isItem ? path : path === '' ? child.name : `${path}.${child.name}`
      return new Collector(child, gathering, childPath, declared || gathering.declared.includes(childPath), isItem)
    })
    this.width = 1 + (kind === 'struct' ? sum(this.children, ({ width }) => width) : 0)
    // As in a cast, a struct that the user has spelt out leaves the other fields behind.
    this.dropsOtherKeys = declared
  }

  /** Takes the scanner's next value as that of `row`. */
  read(row: number): void {
    const { scanner } = this.#gathering
    if (!this.isWanted) scanner.readValue(false)
    else if (this.#opening >= 0 && scanner.peek() === this.#opening) this.#readNested(row)
    else this.#readFlat(row)
  }

  toColumn(length: number): Column {
    const { type } = this.#field
    const spans = (this.#spans.length < 2 * length ? growSpans(this.#spans, 2 * length) : this.#spans).subarray(
      0,
      2 * length,
    )
    if (this.#opening < 0) {
      const { bytes } = this.#gathering.scanner
      const column = readLeaf(type, { bytes, spans }, this.#declared)
      if (typeof column !== 'number') return column
      throw this.#misfit(spans[2 * column], readText(bytes, spans[2 * column], spans[2 * column + 1]))
    }
    const validity = findValidity(spans)
    if (type.kind === 'struct')
      return { length, validity, children: this.children.map((child) => child.toColumn(length)) }
    const offsets = new Int32Array(length + 1)
    for (let row = 0; row < length; row++) offsets[row + 1] = spans[2 * row] < 0 ? offsets[row] : spans[2 * row + 1]
    return { length, validity, offsets, children: [this.children[0].toColumn(offsets[length])] }
  }

  #set(row: number, start: number, end: number): void {
    if (2 * row >= this.#spans.length) this.#spans = growSpans(this.#spans, 4 * row + 64)
    this.#spans[2 * row] = start
    this.#spans[2 * row + 1] = end
  }

  #readFlat(row: number): void {
    const { scanner } = this.#gathering
    const kind = scanner.readValue(!this.#isJson)
    if ((kind & ~this.#kinds) !== 0 && !(this.#field.type.kind === 'float' && QUOTED_FLOAT.test(scanner.toText()))) {
      throw this.#misfit(scanner.start, kind === TEXT ? JSON.stringify(scanner.toText()) : scanner.toText())
    }
    if (this.#opening >= 0) this.#checkIsFirst(row)
    const quote = this.#isJson && kind === TEXT ? 1 : 0
    this.#set(row, kind === NULL ? NULL_CELL : scanner.start - quote, scanner.end + quote)
  }

  #readNested(row: number): void {
    this.#checkIsFirst(row)
    const first = this.#itemCount
    if (this.#field.type.kind === 'struct') this.#readFields(row)
    else this.#readItems()
    this.#set(row, first, this.#itemCount)
  }

  #readFields(row: number): void {
    const { scanner } = this.#gathering
    let next = 0
    for (let more = scanner.enter(CLOSE_BRACE); more; more = scanner.hasNext(CLOSE_BRACE)) {
      const at = this.#findField(next)
      if (at < 0) continue
      this.children[at].read(row)
      next = at + 1
    }
  }

  /** Passes a key, and gives its field's place. Keys mostly come in the same order, so the search starts at `likely`. */
  #findField(likely: number): number {
    const { children } = this
    const { scanner } = this.#gathering
    scanner.peek()
    for (let tried = 0, at = likely; tried < KEYS_TRIED && tried < children.length; tried++, at++) {
      if (at === children.length) at = 0
      if (scanner.skipToken(children[at].#key)) return at
    }
    scanner.readKey(true)
    const key = scanner.toText()
    const place = this.#places.get(key)
    if (place !== undefined) return place
    if (scanner.readValue(false) === NULL || this.dropsOtherKeys) return -1
    const name = excerpt(this.#path === '' ? key : `${this.#path}.${key}`)
    const message = `Line ${scanner.findLine(scanner.start)} has the key ${name}, which the first rows lack. Give its type in \`types\`, or raise ndjson.sampleBytes.`
    throw new ParquetFetchError('SCHEMA_MISMATCH', message)
  }

  /** The items of an array, or the entries of an object that is read as a map. */
  #readItems(): void {
    const gathering = this.#gathering
    const { scanner } = gathering
    const [item] = this.children
    const closing = this.#opening === OPEN_BRACE ? CLOSE_BRACE : CLOSE_BRACKET
    for (let more = scanner.enter(closing); more; more = scanner.hasNext(closing)) {
      gathering.valuesLeft -= item.width
      if (gathering.valuesLeft < 0) {
        const message = `Line ${scanner.findLine()} is in a record of more than ${MAX_JSON_VALUES} values. Write one object for each row.`
        throw new ParquetFetchError('LIMIT_EXCEEDED', message)
      }
      const row = this.#itemCount++
      if (closing === CLOSE_BRACKET) {
        item.read(row)
        continue
      }
      scanner.readKey(true)
      item.#set(row, 0, 0)
      item.children[0].#set(row, scanner.start, scanner.end)
      item.children[1].read(row)
    }
  }

  /** Of a repeated key's flat values the last wins, but the parts of a nested one have been gathered already. */
  #checkIsFirst(row: number): void {
    if (2 * row >= this.#spans.length || this.#spans[2 * row] < 0) return
    const message = `Line ${this.#gathering.scanner.findLine()} has the key ${excerpt(this.#field.name)} twice in one object. Remove one.`
    throw new ParquetFetchError('INVALID_FILE', message)
  }

  #misfit(position: number, text: string): Error {
    const column = { name: this.#path, type: this.#field.type, declared: this.#declared }
    const remedy = `Give the column another type in \`types\`${this.#declared ? '' : ', or raise ndjson.sampleBytes'}`
    return misfit(this.#gathering.scanner.findLine(position), column, text, remedy)
  }
}
