// What the functions of regular expressions make of their matches. This loads with the first of them.

import type { Call } from '../expr.ts'
import { constantText, type Kernel } from '../function.ts'
import { checkGrowth, MAX_GROWTH, type RowValue, rowKernel } from './kernels.ts'
import { type Match, type Regex, withRegexCompiler } from './regex.ts'

const BY_NAME: Record<string, (regex: Regex, text: string, third?: string | number, fourth?: string) => RowValue> = {
  regexp_matches: (regex, text) => regex.test(text),
  regexp_full_match: (regex, text) => regex.test(text),
  regexp_extract: (regex, text, group = 0) => regex.find(text, 0)?.[group as number] ?? '',
  regexp_extract_all: (regex, text, group = 0) => findAll(regex, text).map((match) => match[group as number] ?? null),
  regexp_replace(regex, text, replacement, options) {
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
  },
  string_split_regex(regex, text) {
    const pieces: string[] = []
    let end = 0
    for (const { index, 0: found = '' } of findAll(regex, text)) {
      if (found === '' && (index === end || index === text.length)) continue
      pieces.push(text.slice(end, index))
      end = index + found.length
    }
    return [...pieces, text.slice(end)]
  },
}

export function createRegexKernel(call: Call, options: string): Kernel | Promise<Kernel> {
  const compute = BY_NAME[call.name]
  const how = { options, whole: call.name === 'regexp_full_match' }
  const only = constantText(call.args[1])
  return withRegexCompiler(only === undefined ? undefined : { ...how, pattern: only }, (compile) => {
    let last = { pattern: only ?? '', regex: compile({ ...how, pattern: only ?? '' }) }
    return rowKernel(call, (text: string, pattern: string, third?: string | number, fourth?: string) => {
      if (only === undefined && pattern !== last.pattern) last = { pattern, regex: compile({ ...how, pattern }) }
      return compute(last.regex, text, third, fourth)
    })
  })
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
