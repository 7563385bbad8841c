// The names of all that SQL can call: for suggestions, and for the tables by which an editor completes words.

import { FUNCTION_NAMES } from '../../expr/call.ts'
import { type Position, unknownName, unsupported } from '../errors.ts'
import { RESERVED } from '../parse/tokens.ts'
import { CLOCK_FUNCTIONS } from './constants.ts'
import { MACROS } from './macros.ts'
import { AGGREGATE_NAMES } from './measures.ts'
import { WINDOW_FUNCTIONS } from './windows.ts'

/** The parser and the binder handle these themselves. */
const SPECIAL_FORMS = 'cast try_cast extract typeof unnest unlist grouping grouping_id row'
/** Entries of the table of functions that SQL reaches by an operator or a keyword. */
const OPERATORS = /^(\W.*|and|or|not|in|case|like|ilike|similar|is_null|is_distinct_from)$/
/** Words of the grammar that may also be names. */
const OTHER_KEYWORDS = `BETWEEN COLUMNS CUBE CURRENT ESCAPE EXCLUDE EXISTS EXPLAIN FILTER FIRST FOLLOWING GROUPING INTERVAL LAST NULLS
  OVER PARTITION PRECEDING RANGE RENAME REPLACE ROLLUP ROW ROWS SAMPLE SETS UNBOUNDED VALUES`
/** Functions of DuckDB's that we lack, and that would be taken for a misspelling of one of ours. */
const LACKING =
  /^(bar|format|hash|histogram|map|printf|sha\d+|try|uuid|fill|gcd|lcm|even|gamma|encode|decode|reduce|nanosecond|kurtosis_pop|unhex|bin|(st|json|struct|bit|enum|map)_\w+|(to|from)_(json|base\d*|hex)|(list|array)_(reduce|zip|resize|where|median|mode|mad|sem))$/

export function listFunctions(): string[] {
  const names = [
    ...FUNCTION_NAMES,
    ...AGGREGATE_NAMES,
    ...[MACROS, WINDOW_FUNCTIONS, CLOCK_FUNCTIONS].flatMap((table) => [...table.keys()]),
    ...SPECIAL_FORMS.split(' '),
  ]
  return [...new Set(names)].filter((name) => !OPERATORS.test(name)).sort()
}

/** The table functions that list words: each one's column, and its rows. */
export const WORD_LISTS = new Map<string, [column: string, list: () => string[]]>([
  ['duckdb_functions', ['function_name', listFunctions]],
  ['duckdb_keywords', ['keyword_name', () => [...RESERVED, ...OTHER_KEYWORDS.split(/\s+/)].map(lowerCase).sort()]],
])

const lowerCase = (word: string): string => word.toLowerCase()

/** We cannot list DuckDB's hundreds of functions, so a name that is near none of ours may be either kind of fault. */
export function unknownFunction(name: string, at: Position): Error {
  const error = unknownName('function', name, listFunctions(), at)
  return error.message.includes('Did you mean') && !LACKING.test(name)
    ? error
    : unsupported(`The function "${name}"`, at)
}
