// The syntax of the formats of strftime and strptime.

import { invalidQuery } from '../../base/errors.ts'

/** What may follow `%`. time-format-kernels.ts says what each stands for. */
const LETTERS = [...'YGymBbhdjAawuVUWHIpMSgfnz']
const SHORTHANDS: Record<string, string> = { c: '%Y-%m-%d %H:%M:%S', x: '%Y-%m-%d', X: '%H:%M:%S', T: '%H:%M:%S' }

/** Plain text has no letter. A bare number, such as `%-d`, has no leading zeros. */
export function splitFormat(format: string | undefined): { text: string; letter: string; isBare: boolean }[] {
  if (format === undefined) throw invalidQuery("The format must be constant text, such as '%Y-%m-%d'.")
  const expanded = format.replace(/%(.)/gs, (text, letter) => SHORTHANDS[letter] ?? text)
  return Array.from(expanded.matchAll(/%(-?)(.?)|\s+|[^%\s]+/gs), ([text, bare, letter = '']) => {
    if (text === '%%') return { text: '%', letter: '', isBare: false }
    if (text[0] !== '%' || LETTERS.includes(letter)) return { text, letter, isBare: bare === '-' }
    throw invalidQuery(`A format cannot have "${text}". After % come ${LETTERS.join(', ')}.`)
  })
}
