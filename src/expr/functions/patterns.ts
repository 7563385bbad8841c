// Searching text: LIKE and regular expressions.

import { invalidQuery } from '../../base/errors.ts'
import { checked, type Expr, STRING } from '../expr.ts'
import { constantText, type FunctionTable, type ScalarFunction } from '../function.ts'
import { matchesPattern, parsePattern } from '../like.ts'
import { loadOnUse } from '../loading.ts'
import { isPresent, markRows, rowKernel } from './kernels.ts'
import { signature } from './signature.ts'
import { Texts } from './text-bytes.ts'

const withRegexKernels = loadOnUse(() => import('./regex-kernels.ts'))

export const FUNCTIONS: FunctionTable = {
  like: like('like ~~ like_escape', false),
  ilike: like('ilike ~~* ilike_escape', true),
  contains: search('contains', '%', '%'),
  starts_with: search('starts_with prefix ^@', '', '%'),
  ends_with: search('ends_with suffix', '%', ''),
  regexp_matches: withRegex('text text text? -> bool'),
  regexp_full_match: withRegex('text text text? -> bool', 'regexp_full_match similar ~'),
  regexp_extract: withRegex('text text int? text? -> text'),
  regexp_extract_all: withRegex('text text int? text? -> texts'),
  regexp_replace: withRegex('text text text text? -> text'),
  string_split_regex: withRegex('text text text? -> texts', 'string_split_regex str_split_regex regexp_split_to_array'),
}

/** A check, which statistics can answer and which searches bytes. */
function patternCheck(value: Expr, text: string, ignoreCase: boolean, escapeSign: string): Expr {
  const pattern = parsePattern(text, ignoreCase, escapeSign)
  return checked(
    value,
    pattern.rest === 'nothing' ? { kind: 'in', values: [pattern.prefix] } : { kind: 'like', pattern },
  )
}

function like(names: string, ignoreCase: boolean): ScalarFunction {
  const bind = signature('text text text? -> bool')
  return {
    names,
    bind(given, call, name) {
      // Old files hold text as bytes.
      const isBytes = given[0]?.type.kind === 'binary' && constantText(given[1]) !== undefined
      const bound = bind(isBytes ? [{ ...given[0], type: STRING }, ...given.slice(1)] : given, call, name)
      if (!bound || 'kind' in bound) return undefined
      const [value, pattern, escapeSign] = bound.args
      const [text, sign] = [constantText(pattern), escapeSign ? constantText(escapeSign) : '']
      if (sign && [...sign].length > 1) throw invalidQuery('ESCAPE takes one character.')
      if (text === undefined || sign === undefined) return isBytes ? undefined : bound
      return patternCheck(isBytes ? given[0] : value, text, ignoreCase, sign)
    },
    kernel(call) {
      const encoder = new TextEncoder()
      return rowKernel(call, (text: string, pattern: string, escapeSign = '') => {
        const bytes = encoder.encode(text)
        return matchesPattern(parsePattern(pattern, ignoreCase, escapeSign), bytes, 0, bytes.length)
      })
    },
  }
}

/** Looks for plain text. If that is constant, this is a LIKE with `before` and `after` around it. */
function search(names: string, before: string, after: string): ScalarFunction {
  const bind = signature('text text -> bool')
  return {
    names,
    bind(args, call, name) {
      const part = args.length === 2 && args[0].type.kind === 'string' ? constantText(args[1]) : undefined
      if (part === undefined || part.length > 1000) return bind(args, call, name)
      return patternCheck(args[0], before + part.replace(/[\\%_]/g, '\\$&') + after, false, '\\')
    },
    kernel: () => (columns, length, validity) => {
      const [texts, parts] = columns.map((column) => new Texts(column))
      const values = markRows(length, (row) => {
        const [start, end, size] = [texts.findStart(row), texts.findEnd(row), parts.measure(row)]
        if (!isPresent(validity, row) || size > end - start) return false
        return texts.findRow(after ? start : end - size, before ? end : start + size, parts, row) >= 0
      })
      return { length, values }
    },
  }
}

/** The second argument is the pattern, and the last of all has letters that change how it matches. */
function withRegex(types: string, names?: string): ScalarFunction {
  const bind = signature(types)
  const optionsAt = types.split(' ').indexOf('text?')
  return {
    names,
    bind(args, call, name) {
      const options = args[optionsAt] ? constantText(args[optionsAt]) : ''
      return options !== undefined && /^[cilmnpsg\s]*$/.test(options) ? bind(args, call, name) : undefined
    },
    kernel: (call) =>
      withRegexKernels(({ createRegexKernel }) => createRegexKernel(call, constantText(call.args[optionsAt]) ?? '')),
  }
}
