// Searching text: LIKE and regular expressions.

import { invalidQuery } from '../../base/errors.ts'
import { type Call, checked, type Expr, STRING } from '../expr.ts'
import { constantText, type FunctionTable, type Kernel, type ScalarFunction } from '../function.ts'
import { matchesPattern, parsePattern } from '../like.ts'
import { checkGrowth, MAX_GROWTH, type RowValue, rowKernel } from './kernels.ts'
import type { Match, Regex } from './regex.ts'
import { perRow, signature } from './signature.ts'

export const FUNCTIONS: FunctionTable = {
  like: like('like ~~ like_escape', false),
  ilike: like('ilike ~~* ilike_escape', true),
  contains: search('contains', '%', '%', (text, part) => text.includes(part)),
  starts_with: search('starts_with prefix ^@', '', '%', (text, part) => text.startsWith(part)),
  ends_with: search('ends_with suffix', '%', '', (text, part) => text.endsWith(part)),
  regexp_matches: withRegex('text text text? -> bool', 2, (regex, text) => regex.test(text)),
  regexp_full_match: {
    ...withRegex('text text text? -> bool', 2, (regex, text) => regex.test(text)),
    names: 'regexp_full_match similar ~',
  },
  regexp_extract: withRegex(
    'text text int? text? -> text',
    3,
    (regex, text, group = 0) => regex.find(text, 0)?.[group as number] ?? '',
  ),
  regexp_extract_all: withRegex('text text int? text? -> texts', 3, (regex, text, group = 0) =>
    findAll(regex, text).map((match) => match[group as number] ?? null),
  ),
  regexp_replace: withRegex('text text text text? -> text', 3, (regex, text, replacement, options) => {
    let out = ''
    let end = 0
    for (const match of options?.includes('g') ? findAll(regex, text) : [regex.find(text, 0)]) {
      if (!match) break
      // An empty match where the last one ended is none.
      if (match[0] === '' && match.index === end && end > 0) continue
      out += text.slice(end, match.index) + fillIn(replacement as string, match)
      end = match.index + (match[0] as string).length
      checkGrowth(out.length, MAX_GROWTH + text.length)
    }
    return out + text.slice(end)
  }),
  string_split_regex: {
    ...withRegex('text text text? -> texts', 2, (regex, text) => {
      const pieces: string[] = []
      let end = 0
      for (const { index, 0: found = '' } of findAll(regex, text)) {
        if (found === '' && (index === end || index === text.length)) continue
        pieces.push(text.slice(end, index))
        end = index + found.length
      }
      return [...pieces, text.slice(end)]
    }),
    names: 'string_split_regex str_split_regex regexp_split_to_array',
  },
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
function search(
  names: string,
  before: string,
  after: string,
  holds: (text: string, part: string) => boolean,
): ScalarFunction {
  const general = perRow('text text -> bool', holds, names)
  return {
    ...general,
    bind(args, call, name) {
      const part = args.length === 2 && args[0].type.kind === 'string' ? constantText(args[1]) : undefined
      if (part === undefined || part.length > 1000) return general.bind?.(args, call, name)
      return patternCheck(args[0], before + part.replace(/[\\%_]/g, '\\$&') + after, false, '\\')
    },
  }
}

/** The second argument is the pattern, and the one at `optionsAt` has letters that change how it matches. */
function withRegex(
  types: string,
  optionsAt: number,
  compute: (regex: Regex, text: string, third?: string | number, fourth?: string) => RowValue,
): ScalarFunction {
  const bind = signature(types)
  return {
    bind(args, call, name) {
      const options = args[optionsAt] ? constantText(args[optionsAt]) : ''
      return options !== undefined && /^[cilmnpsg\s]*$/.test(options) ? bind(args, call, name) : undefined
    },
    async kernel(call: Call): Promise<Kernel> {
      const how = { options: constantText(call.args[optionsAt]) ?? '', whole: call.name === 'regexp_full_match' }
      const only = constantText(call.args[1])
      const { loadRegexCompiler } = await import('./regex.ts')
      const compile = await loadRegexCompiler(only === undefined ? undefined : { ...how, pattern: only })
      let last = { pattern: only ?? '', regex: compile({ ...how, pattern: only ?? '' }) }
      return rowKernel(call, (text: string, pattern: string, third?: string | number, fourth?: string) => {
        if (only === undefined && pattern !== last.pattern) last = { pattern, regex: compile({ ...how, pattern }) }
        return compute(last.regex, text, third, fourth)
      })
    },
  }
}

function findAll(regex: Regex, text: string): Match[] {
  const matches: Match[] = []
  for (let from = 0; from <= text.length; ) {
    const match = regex.find(text, from)
    if (!match) break
    matches.push(match)
    from = match.index + ((match[0] as string).length || ((text.codePointAt(match.index) ?? 0) > 0xffff ? 2 : 1))
  }
  return matches
}

/** `\1` stands for a group, and `\\` for a backslash. */
function fillIn(replacement: string, match: Match): string {
  let out = ''
  let end = 0
  for (let at = replacement.indexOf('\\'); at >= 0; at = replacement.indexOf('\\', end)) {
    const sign = replacement[at + 1]
    out += replacement.slice(end, at) + (sign === '\\' ? sign : (match[Number(sign)] ?? ''))
    end = at + 2
  }
  return out + replacement.slice(end)
}
