import type { TextOptions } from '../format.ts'

/** Each setting is found from the start of the file when it is left out. */
export interface CsvOptions extends TextOptions {
  delimiter?: string
  /** One character, `"` by default. Empty: quotes are ordinary text. */
  quote?: string
  /** False: the first row is data, and the columns are named `column1`, `column2` and so on. */
  header?: boolean
  /** Lines above the table to leave out. */
  skipLines?: number
  /** The decimal mark. The other of the two may group thousands. */
  decimal?: '.' | ','
  /** Settles dates such as 03/04/2024: day first or month first. */
  dateOrder?: 'dmy' | 'mdy'
  /** Unquoted text that means null, beside the empty field. */
  nulls?: string[]
  /** Whether a row of empty fields is a row of nulls. Default: only in a table of one column. */
  keepEmptyRows?: boolean
}
