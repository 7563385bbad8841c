import { expect, onTestFinished, test } from 'vitest'
import { openOracle } from './oracle.js'
import { makeTableQuery, statementMaker } from './random-statements.js'

/** SQL_SEEDS=5,6,7 tries others. */
const SEEDS = (process.env.SQL_SEEDS ?? '1,2').split(',').map(Number)
const STATEMENTS = 150

test.each(SEEDS)(
  'random statements give what DuckDB gives, with pruning and without (seed %i)',
  async (seed) => {
    const oracle = await openOracle()
    onTestFinished(oracle.close)
    const layouts = [{ rowGroupRows: 64, bloomFilters: ['small', 'sorted'] }, { pageBytes: 1024 }]
    await oracle.addTable('a', makeTableQuery(seed, 300 + (seed % 2) * 900), { layout: layouts[seed % 2] })
    await oracle.addTable('b', makeTableQuery(-seed, 90), { layout: { rowGroupRows: 32 } })
    const makeStatement = statementMaker(seed)
    const faults = []
    let answered = 0
    for (let count = 0; count < STATEMENTS; count++) {
      const text = makeStatement()
      // DuckDB's own refusals, such as of a join that it has no plan for, say nothing of ours.
      if (!(await oracle.askDuckDb(text).catch(() => false))) continue
      answered++
      faults.push(await oracle.findFault(text, [{ prune: true }, { prune: false }]))
    }
    expect(faults.filter(Boolean).join('\n')).toBe('')
    expect(answered).toBeGreaterThan(STATEMENTS * 0.9)
  },
  120_000,
)
