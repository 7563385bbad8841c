import { readFileSync } from 'node:fs'
import { afterAll } from 'vitest'
import { parseStatements } from '../../src/sql/parse/statements.ts'
import { openOracle } from '../sql/oracle.js'
import { addShop } from '../sql/shop.js'
import { fuzz } from './fuzz.ts'

const ODD = [
  '\0',
  '\ud800',
  '"',
  "'",
  '$$',
  '/*',
  '--',
  '1e999',
  '$1',
  '?',
  '__proto__',
  'constructor',
  'NULL',
  '[]',
  '()',
  '-1',
]
/** The tokens of each statement. A damaged series could be endless. */
const samples = ['queries.sql', 'more-queries.sql']
  .flatMap((file) => readFileSync(new URL(`../sql/${file}`, import.meta.url), 'utf8').match(/^[^-\n].*(?=;$)/gm))
  .filter((text) => !/range|generate_series/.test(text))
  .map((text) => text.match(/'[^']*'|"[^"]*"|[\w.]+|[-<>=:|!~*]+|\S/g))

const oracle = await openOracle()
await addShop(oracle, 40)
afterAll(oracle.close)

/** Gives a statement in which a few tokens are dropped, doubled, or taken from another. */
function damageStatement({ below, pick }) {
  const tokens = [...pick(samples)]
  do {
    const at = below(tokens.length)
    const isAlike = (token) => /^[a-z]/.test(token) === /^[a-z]/.test(tokens[at])
    const alike = [pick(pick(samples).filter(isAlike)) ?? '']
    tokens.splice(at, 1, ...pick([[], [tokens[at], tokens[at]], [pick(ODD)], alike, alike, alike, alike]))
  } while (below(3) === 0)
  return tokens.join(' ')
}

fuzz('damaged SQL is parsed', 10_000, (random) => parseStatements(damageStatement(random)))

fuzz('damaged SQL is run', 2500, async (random) => {
  const text = damageStatement(random)
  await oracle.client
    .sql(text, { tables: oracle.tables })
    .count()
    .catch((error) => {
      throw Object.assign(error, { text })
    })
})
