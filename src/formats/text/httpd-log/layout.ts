import type { Field } from '../../../arrow/types.ts'
import { invalidQuery } from '../../../base/errors.ts'
import { uniqueNames } from '../names.ts'
import { type Directive, findDirective, type LogColumn } from './directives.ts'

export const COMMON = '%h %l %u %t "%r" %>s %b'
export const COMBINED = `${COMMON} "%{Referer}i" "%{User-Agent}i"`
/** Debian's other_vhosts_access.log. It would pass for Combined, with the host, ident and user each one place off. */
export const VHOST_COMBINED = `%v:%p ${COMBINED}`
const DIRECTIVE = /%[<>!\d,]*(?:\{([^{}]*)\})?[<>]?(.?)/g

/** A LogFormat string, taken apart. */
export interface LineFormat {
  /** The fixed text at the start of a line. */
  prefix: Uint8Array
  steps: Step<Uint8Array>[]
  fields: Field[]
  /** For each field, how it is read and from the value of which step. */
  columns: (LogColumn & { step: number })[]
}

/** A directive, and the fixed text that follows it. */
interface Step<Text> {
  directive: Directive
  until: Text
  /** Times that `until` occurs inside the value. */
  skips: number
}

export function compileFormat(format: string): LineFormat {
  // A LogFormat pasted from a server's configuration has its quotes and tabs escaped.
  const plain = format.replaceAll('\\"', '"').replaceAll('\\t', '\t').trim()
  const start = { until: '' }
  const steps: Step<string>[] = []
  let at = 0
  for (const { 0: whole, 1: argument, 2: letter, index } of plain.matchAll(DIRECTIVE)) {
    const before = steps.at(-1) ?? start
    before.until += plain.slice(at, index) + (letter === '%' ? '%' : '')
    at = index + whole.length
    if (letter === '%') continue
    const directive = findDirective(letter, argument)
    if (!directive) throw invalidQuery(`log.format has the unknown directive ${whole}. Write %{name}i for plain text.`)
    const bracketed = letter === 't' && argument === undefined
    if (bracketed) before.until += '['
    if (before !== start && before.until === '' && letter !== 'q') {
      throw invalidQuery(
        `log.format has nothing between ${whole} and the directive before it, so they cannot be split.`,
      )
    }
    const skips = letter === 't' && argument && plain[at] ? argument.split(plain[at]).length - 1 : 0
    steps.push({ directive, until: bracketed ? ']' : '', skips })
  }
  if (steps.length === 0) throw invalidQuery("log.format must be 'common', 'combined' or a LogFormat string.")
  steps[steps.length - 1].until += plain.slice(at)
  const columns = steps.flatMap(({ directive }, step) => directive.map((column) => ({ ...column, step })))
  const names = uniqueNames(columns.map(({ name }) => name))
  const encoder = new TextEncoder()
  return {
    prefix: encoder.encode(start.until),
    steps: steps.map((step) => ({ ...step, until: encoder.encode(step.until) })),
    fields: columns.map(({ type }, index) => ({ name: names[index], type, nullable: true })),
    columns,
  }
}
