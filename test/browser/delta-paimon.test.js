import { expect, test } from 'vitest'
import { deltaEvents, LIVE_IDS } from '../sources/delta-writer.js'
import { under } from '../sources/hosts.js'
import { paimonEvents } from '../sources/paimon-writer.js'
import { useBrowser } from './setup.js'

const t = useBrowser(async () => ({
  ...under('delta/', await deltaEvents()),
  ...under('paimon/', await paimonEvents()),
}))

test.each(['delta', 'paimon'])('a %s table on another origin is read without a preflight', async (format) => {
  const read = async (format) => ({
    all: (await ids(lib.scan(at(`${format}/`), { format }))).map(Number).sort((a, b) => a - b),
    count: await lib.scan(at(`${format}/`), { format, where: { value: { $lt: 100 } }, version: 4 }).count(),
  })
  expect(await t.run(read, format)).toEqual({ all: LIVE_IDS, count: format === 'delta' ? 10 : 8 })
  expect(t.store.log.filter(({ method }) => method === 'OPTIONS')).toEqual([])
})
