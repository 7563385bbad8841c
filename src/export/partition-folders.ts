// The `key=value/` folders of a partitioned write, spelt so that DuckDB, pyarrow and Spark read each value back.

import { isNested, isUuid } from '../arrow/storage.ts'
import { typeName } from '../arrow/type-names.ts'
import type { Column, Field } from '../arrow/types.ts'
import { valueReader } from '../arrow/values.ts'
import { invalidQuery, ParquetFetchError } from '../base/errors.ts'
import { NULL_FOLDER } from '../sources/hive-partitions.ts'

/** What common file systems allow in one name. */
const MAX_NAME_BYTES = 255
/** Everything but letters, digits and `-._`, and a last point, which Windows drops. */
const UNSAFE = /[^\w.-]|\.$/gu
const UNSAFE_ASCII = /[^\w.\u00a1-\u{10ffff}-]|\.$/gu
/** DuckDB takes these for null, a number or a date, unless they begin with an escape. */
const MISTAKEN_TEXT = /^(?:[\d.-]|null$|__HIVE_DEFAULT_PARTITION__$|(?:inf|infinity|epoch)$)/i

const encoder = /* @__PURE__ */ new TextEncoder()

export class FolderNames {
  readonly #fields: Field[]

  constructor(fields: Field[]) {
    for (const field of fields) {
      const { type, name } = field
      const isOpaque = type.kind === 'binary' || (type.kind === 'fixedBinary' && !isUuid(field))
      if (name === '' || isNested(type) || isOpaque) {
        throw invalidQuery(
          `\`partitionBy\` names "${name}", but ${name ? typeName(type) : 'that'} makes no folder's name. Choose another column.`,
        )
      }
    }
    this.#fields = fields
  }

  /** Gives the path of each row's folder, with a last slash. */
  name(columns: Column[]): string[] {
    const levels = this.#fields.map((field, at) => nameLevel(field, columns[at]))
    return levels[0].map((_, row) => levels.map((level) => `${level[row]}/`).join(''))
  }
}

function nameLevel(field: Field, column: Column): string[] {
  // Readers skip a folder that starts with `_` or `.`.
  const key = field.name.replace(/^[_.]|[^\w .\u00a1-\u{10ffff}-]/gu, escapeText)
  const read = valueReader(field, column, 'json')
  /** By name in lower case, since macOS and Windows would put `a` and `A` into one folder. */
  const taken = new Map<string, string>()
  return Array.from({ length: column.length }, (_, row) => {
    const value = read(row)
    if (value === null) return `${key}=${NULL_FOLDER}`
    const text = String(value)
    const [first = '', ...others] = text
    const isMistaken = field.type.kind === 'string' && MISTAKEN_TEXT.test(text) && !isPlainValue(text)
    const spell = (unsafe: RegExp): string =>
      `${key}=${isMistaken ? escapeText(first) + others.join('').replace(unsafe, escapeText) : text.replace(unsafe, escapeText)}`
    // Escapes make other scripts three times as long, so a long name keeps its letters.
    const name = [spell(UNSAFE), `${key}=${escapeText(text)}`, spell(UNSAFE_ASCII)].find(
      (each) => encoder.encode(each).length <= MAX_NAME_BYTES && (taken.get(each.toLowerCase()) ?? text) === text,
    )
    if (name === undefined) {
      const cause = `The value "${text.slice(0, 40)}…" of "${field.name}" makes a folder's name of more than ${MAX_NAME_BYTES} bytes.`
      throw new ParquetFetchError('LIMIT_EXCEEDED', `${cause} Give \`partitionBy\` a column with shorter values.`)
    }
    taken.set(name.toLowerCase(), text)
    return name
  })
}

/** An integer or a day reads as the same text whatever type it is given, so it keeps the name that people expect. */
function isPlainValue(text: string): boolean {
  return /^(?:0|-?[1-9]\d*|\d{4}-\d\d(?:-\d\d)?)$/.test(text)
}

function escapeText(text: string): string {
  return Array.from(encoder.encode(text), (byte) => `%${byte.toString(16).toUpperCase().padStart(2, '0')}`).join('')
}
