// Regular expressions in RE2's syntax, matched in linear time. JavaScript's own engine is several times as quick as
// re2js, but it backtracks, so it gets only the patterns and values for which that is bounded.

import type { RE2JS } from 're2js'
import { invalidQuery, messageOf, ParquetFetchError } from '../../base/errors.ts'
import { MAX_PATTERN_LENGTH } from '../like.ts'
import { loadOnUse } from '../loading.ts'

/** The most times that JavaScript's engine may go over one value. */
const MAX_PASSES = 1024
/** One atom, or else one sign, of the syntax that means the same to both engines; and the quantifier that follows. */
const TOKEN =
  /(?:(\[\^?(?:[^\\[\]]|\\[dwnrt\\\].^[-])+\]|\\[dwsDWSnrt]|\\[^\w\s]|[^\\[\]{}()|^$*+?])|(\((?:\?:)?|[)|^$]|\\b))([*+?]|\{\d{1,3}(?:,\d{0,3})?\})?(\?)?/uy
const ATOMS: Record<string, string> = { '.': '[^\\n]', '\\s': '[\\t\\n\\f\\r ]', '\\S': '[^\\t\\n\\f\\r ]' }

/** The whole match and then each group, with where the match starts. */
export type Match = (string | undefined)[] & { index: number }

export interface Regex {
  test(text: string): boolean
  /** The first match that starts at `from` or later. */
  find(text: string, from: number): Match | null
}

/** `options` are DuckDB's letters. With `whole`, a match must cover the text. */
export interface RegexSource {
  pattern: string
  options: string
  whole: boolean
}

const withRe2 = loadOnUse(() => import('re2js'))

/** Gives `use` a function that compiles patterns. If the only pattern is known and needs no re2js, that is not loaded. */
export function withRegexCompiler<T>(
  only: RegexSource | undefined,
  use: (compile: (source: RegexSource) => Regex) => T,
): T | Promise<T> {
  const quick = only && nativeRegex(only)
  if (quick?.longest === Infinity) return use(() => quick)
  return withRe2(({ RE2JS }) =>
    use((source) => {
      const linear = linearRegex(RE2JS, source)
      const native = nativeRegex(source)
      const choose = (text: string): Regex => (native && text.length <= native.longest ? native : linear)
      return { test: (text) => choose(text).test(text), find: (text, from) => choose(text).find(text, from) }
    }),
  )
}

function linearRegex(engine: typeof RE2JS, { pattern, options, whole }: RegexSource): Regex {
  if (pattern.length > MAX_PATTERN_LENGTH) {
    throw new ParquetFetchError('LIMIT_EXCEEDED', `A pattern has over ${MAX_PATTERN_LENGTH} characters. Shorten it.`)
  }
  const flags =
    (/i[^c]*$/.test(options) ? engine.CASE_INSENSITIVE : 0) | (/s[^mnp]*$/.test(options) ? engine.DOTALL : 0)
  let compiled: RE2JS
  try {
    compiled = engine.compile(options.includes('l') ? engine.quote(pattern) : pattern, flags)
  } catch (error) {
    throw invalidQuery(
      `The regular expression is not valid: ${messageOf(error).slice(0, 200)}. Write it in RE2's syntax.`,
    )
  }
  return {
    test: (text) => (whole ? compiled.testExact(text) : compiled.test(text)),
    find(text, from) {
      const matcher = compiled.matcher(text)
      if (!matcher.find(from)) return null
      const groups = Array.from({ length: compiled.groupCount() + 1 }, (_, group) => matcher.group(group) ?? undefined)
      return Object.assign(groups, { index: matcher.start() })
    },
  }
}

/** Undefined unless the pattern repeats only single characters. It serves for values of up to `longest` units. */
function nativeRegex({ pattern, options, whole }: RegexSource): (Regex & { longest: number }) | undefined {
  if (/[ils]/.test(options) || pattern.length > MAX_PASSES) return undefined
  const tokens: { atom?: string; sign?: string; repeat?: string; lazy?: string }[] = []
  for (TOKEN.lastIndex = 0; TOKEN.lastIndex < pattern.length; ) {
    const [, atom, sign, repeat, lazy] = TOKEN.exec(pattern) ?? []
    if (!(atom || sign) || (sign && repeat && sign + repeat !== ')?')) return undefined
    // The engines differ on an optional group that prefers to match nothing.
    if (sign && repeat && /\||[*+?}]\?/.test(pattern)) return undefined
    tokens.push({
      atom: atom && (ATOMS[atom] ?? atom.replace(/^\\([^\w$()*+./?[\\\]^{|}])$/u, '$1')),
      sign,
      repeat,
      lazy,
    })
  }
  try {
    const source = tokens.map(({ atom, sign, repeat = '', lazy = '' }) => (atom ?? sign) + repeat + lazy).join('')
    const regex = new RegExp(whole ? `^(?:${source})$` : source, 'gu')
    const from = (at: number): RegExp => {
      regex.lastIndex = at
      return regex
    }
    // Each choice doubles the passes over a value, and each run whose end is open multiplies them by its length.
    let choices = 1
    let openRuns = 0
    let hasRuns = false
    tokens.forEach(({ atom, sign, repeat }, at) => {
      if (sign === '|' || repeat === '?') choices *= 2
      if (!atom || !repeat || repeat === '?') return
      hasRuns = true
      const next = tokens.slice(at + 1).find((token) => token.sign !== ')' && !token.sign?.startsWith('('))
      const literal = next?.repeat
        ? undefined
        : /^(?:\\(\W)|([^\\[]))$/u
            .exec(next?.atom ?? '')
            ?.slice(1)
            .join('')
      const skipsGroup = tokens.slice(at + 1).some((token) => token.sign && token.repeat) || pattern.includes('|')
      const isClosed = !next || next.sign === '$' || (literal && !new RegExp(atom, 'u').test(literal))
      if (skipsGroup || !isClosed) openRuns++
    })
    const isAnchored = whole || (tokens[0]?.sign === '^' && !pattern.includes('|'))
    if (hasRuns && !isAnchored) openRuns++
    if (choices > MAX_PASSES) return undefined
    return {
      longest: openRuns === 0 ? Infinity : (MAX_PASSES / choices) ** (1 / openRuns),
      test: (text) => from(0).test(text),
      find: (text, at) => from(at).exec(text),
    }
  } catch {
    // re2js will say what is wrong with it, if anything is.
    return undefined
  }
}
