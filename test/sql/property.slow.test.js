import { expect, onTestFinished, test } from 'vitest'
import { openOracle } from './oracle.js'
import { makeTableQuery, statementMaker } from './random-statements.js'

/** SQL_SEEDS=5,6,7 tries others. */
const SEEDS = (process.env.SQL_SEEDS ?? '1,2,3').split(',').map(Number)
/** By the seed's remainder. The first has frames that span several of the kernel's blocks, and whose buffers are freed. */
const CASES = [
  { rows: 20_000, layout: { rowGroupRows: 9000 }, statements: 40 },
  { rows: 1200, layout: { pageBytes: 1024 }, statements: 150 },
  { rows: 300, layout: { rowGroupRows: 64, bloomFilters: ['small', 'sorted'] }, statements: 150 },
]

test.each(SEEDS)(
  'random statements give what DuckDB gives, with pruning and without, and from kept columns (seed %i)',
  async (seed) => {
    const oracle = await openOracle()
    onTestFinished(oracle.close)
    const { rows, layout, statements } = CASES[seed % CASES.length]
    await oracle.addTable('a', makeTableQuery(seed, rows), { layout })
    await oracle.addTable('b', makeTableQuery(-seed, 90), { layout: { rowGroupRows: 32 } })
    const makeStatement = statementMaker(seed)
    const faults = []
    let answered = 0
    for (let count = 0; count < statements; count++) {
      const text = makeStatement()
      // DuckDB's own refusals, such as of a join that it has no plan for, say nothing of ours.
      if (!(await oracle.askDuckDb(text).catch(() => false))) continue
      answered++
      faults.push(await oracle.findFault(text, [{ prune: true }, { prune: false }, { keeps: true }]))
    }
    expect(faults.filter(Boolean).join('\n')).toBe('')
    expect(answered).toBeGreaterThan(statements * 0.9)
  },
  120_000,
)
