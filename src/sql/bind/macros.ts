// The functions that are only short for other SQL. `$1` stands for the first argument, and no column is named `"\0"`.

import { mistake } from '../errors.ts'
import { functionCall, operator } from '../parse/operators.ts'
import { parseTerm } from '../parse/statements.ts'
import type { Call, Term } from '../parse/syntax.ts'

const DEFINITIONS: Record<string, string> = {
  list_first: '$1[1]',
  list_last: '$1[-1]',
  list_string_agg: "list_aggregate($1, 'string_agg')",
  list_bool_and: 'list_min($1::BOOLEAN[])',
  list_bool_or: 'list_max($1::BOOLEAN[])',
  'list_unique array_unique': 'len(list_distinct($1))',
  'list_reverse_sort array_reverse_sort': "list_sort($1, 'desc')",
  'list_intersect array_intersect': 'list_filter(list_distinct($1), lambda "\0": list_contains($2, "\0"))',
  'list_select array_select': 'if($1 IS NULL, NULL, list_transform($2, lambda "\0": $1["\0"]))',
  'list_negative_inner_product list_negative_dot_product array_negative_inner_product array_negative_dot_product':
    '-list_inner_product($1, $2)',
  array_pop_back: '$1[:-2]',
  array_pop_front: '$1[2:]',
  array_push_front: 'list_prepend($2, $1)',
  generate_subscripts: 'unnest(generate_series(1, array_length($1, $2)))',
  regexp_split_to_table: 'unnest(string_split_regex($1, $2))',
  'map_extract element_at': 'if(map_contains($1, $2), [map_extract_value($1, $2)], [])',
  not_like_escape: 'NOT like_escape($1, $2, $3)',
  not_ilike_escape: 'NOT ilike_escape($1, $2, $3)',
  bit_length: '8 * strlen($1)',
  fdiv: 'floor($1 / $2)',
  fmod: '$1 - $2 * floor($1 / $2)',
  days_in_month: 'day(last_day($1))',
  make_timestamp_ms: 'epoch_ms($1::BIGINT)',
  date: '$1::DATE',
  ago: 'now() - $1::INTERVAL',
  'weighted_avg wavg': 'sum($1 * $2) / sum(CASE WHEN $1 IS NOT NULL THEN $2 ELSE 0 END)',
  '=any': '$2 IS NOT NULL AND len($2) > 0 AND (list_contains($2, $1) OR (list_count($2) < len($2) AND NULL))',
}

export const MACROS = new Map(
  Object.entries(DEFINITIONS).flatMap(([names, text]) => names.split(' ').map((name) => [name, text])),
)

/** Gives what the call of a macro stands for. All its new parts have the call's position. */
export function expandMacro({ name, args, at, distinct, filter, orderBy }: Call): Term {
  const text = MACROS.get(name) as string
  const count = new Set(text.match(/\$\d/g)).size
  if (args.length !== count || distinct || filter || orderBy?.length) {
    throw mistake(`${name} takes ${count === 1 ? 'one argument' : `${count} arguments`}, and nothing else.`, at)
  }
  const fill = (term: Term): Term => {
    if (term.kind === 'parameter') return args[Number(term.name) - 1]
    if (term.kind === 'call') return { ...term, args: term.args.map(fill), at }
    if (term.kind === 'cast') return { ...term, operand: fill(term.operand), at }
    return term.kind === 'lambda' ? { ...term, body: fill(term.body), at } : { ...term, at }
  }
  return fill(parseTerm(text))
}

/** `max(x, n)` and `arg_max(x, key, n)` are the start of a sorted list. */
export function listExtremes({ name, args, filter, over, at }: Call): Term {
  const [value, key, count] = args.length === 2 ? [args[0], ...args] : args
  const known = [value, key].map((arg) => operator('not', [operator('is_null', [arg], at)], at))
  const list: Call = {
    ...functionCall('list', [value], at),
    orderBy: [{ term: key, descending: name.includes('max'), nullsFirst: false }],
    filter: operator('and', filter ? [filter, ...known] : known, at),
    over,
  }
  return functionCall('list_slice', [list, { kind: 'literal', type: 'number', text: '1', at }, count], at)
}
