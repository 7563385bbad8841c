import { readFileSync } from 'node:fs'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { openOracle } from './oracle.js'
import { addShop } from './shop.js'

let oracle
beforeAll(async () => {
  oracle = await openOracle()
  await addShop(oracle)
})
afterAll(() => oracle.close())

for (const file of ['queries.sql', 'more-queries.sql']) {
  const [, ...sections] = readFileSync(new URL(file, import.meta.url), 'utf8').split(/^-- section: /m)
  for (const section of sections) {
    test(`${file}: the statements under "${section.split('\n')[0]}" give what DuckDB gives`, async () => {
      const faults = []
      for (const block of section.replace(/.*/, '').split(/;$/m)) {
        const text = block.replace(/^--.*$/gm, '').trim()
        const code = /^-- refuse: (\w+)$/m.exec(block)?.[1]
        const refusal = code && (await oracle.askOurs(text).catch((error) => error))
        if (code && refusal.code !== code)
          faults.push(`${text}\n    must be ${code}, but gave ${refusal.message ?? 'rows'}`)
        else if (text && !code) faults.push(await oracle.findFault(text))
      }
      expect(faults.filter(Boolean).join('\n')).toBe('')
    }, 60_000)
  }
}

test.each([
  'SELECT s, unnest(l) AS u FROM listed WHERE l[1] < 1200 ORDER BY u, s LIMIT 4000',
  'SELECT DISTINCT s, l FROM (SELECT s, l, unnest(l) AS u FROM listed)',
  'SELECT count(DISTINCT (s, l)) AS n FROM (SELECT upper(s) AS s, l, unnest(l) AS u FROM listed)',
])('text that UNNEST repeats outlasts its frame: %s', async (text) => {
  await oracle.addTable('listed', 'SELECT md5(i::TEXT) AS s, [i, i + 1] AS l FROM range(5000) r (i)')
  expect(await oracle.findFault(text)).toBeUndefined()
})
