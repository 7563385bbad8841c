import { type ErrorCode, ParquetFetchError } from '../base/errors.ts'
import { nearestName } from '../base/nearest.ts'

/** A place in SQL text. It carries the text, since a view's statement is not the one that is running. */
export interface Position {
  sql: string
  offset: number
}

const LOCATED = /\(line \d+, column \d+\)$/

export function sqlError(code: ErrorCode, message: string, { sql, offset }: Position): ParquetFetchError {
  const lines = sql.slice(0, offset).split(/\r\n?|\n/)
  const column = lines[lines.length - 1].length + 1
  return new ParquetFetchError(code, `${message} (line ${lines.length}, column ${column})`)
}

export function mistake(message: string, at: Position): ParquetFetchError {
  return sqlError('INVALID_QUERY', message, at)
}

export function unsupported(feature: string, at: Position, remedy = ''): ParquetFetchError {
  return sqlError('UNSUPPORTED', `${feature} is not supported.${remedy && ` ${remedy}`}`, at)
}

export function unknownName(what: string, name: string, known: Iterable<string>, at: Position): ParquetFetchError {
  const nearest = nearestName(name, known)
  return mistake(`There is no ${what} "${name}".${nearest === undefined ? '' : ` Did you mean "${nearest}"?`}`, at)
}

/** Adds the line and column to an error from code that knows nothing of the text. */
export function locate<T>(at: Position, work: () => T): T {
  try {
    return work()
  } catch (error) {
    const isBare = error instanceof ParquetFetchError && error.url === undefined && !LOCATED.test(error.message)
    throw isBare ? sqlError(error.code, error.message, at) : error
  }
}
