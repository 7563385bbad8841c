import { readFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { checks } from '../stores/conformance.js'
import { useBrowser } from './setup.js'

const sourceOf = (name) => [`/${name}`, readFileSync(new URL(`../stores/${name}`, import.meta.url))]
const t = useBrowser(async () => ({}), { files: Object.fromEntries(['bytes.js', 'conformance.js'].map(sourceOf)) })

test.each(Object.keys(checks))('%s', async (name) => {
  const seen = await t.run(async (name) => {
    const [{ openStore }, { checks }] = await Promise.all([load('parquet-fetch/store'), load('/conformance.js')])
    return checks[name].run(await openStore('opfs://conformance/root'))
  }, name)
  expect(seen).toEqual(checks[name].expected)
})

test('a sort spills to OPFS, and leaves nothing there when it ends or is cancelled', async () => {
  const seen = await t.run(async () => {
    const [{ createClient }, { openStore, write }] = await Promise.all([
      load('parquet-fetch'),
      load('parquet-fetch/store'),
    ])
    const store = await openStore('opfs://sorting/')
    await write(
      store,
      'a.parquet',
      Array.from({ length: 40_000 }, (_, row) => ({ id: (row * 7919) % 40_000 })),
    )
    const root = await navigator.storage.getDirectory()
    const countScratch = async () =>
      (await Array.fromAsync(root.keys())).filter((name) => name.endsWith('.scratch')).length
    const client = createClient({ memory: 200_000 })
    const sort = () => client.scan('opfs://sorting/a.parquet', { batchRows: 2000 }).toStream('csv', { sortBy: ['id'] })
    const lines = (await new Response(sort()).text()).trim().split('\n').slice(1)
    const afterEnd = await countScratch()
    const reader = sort().getReader()
    await reader.read()
    const during = await countScratch()
    await reader.cancel()
    while ((await countScratch()) > 0) await new Promise((resolve) => setTimeout(resolve, 10))
    await client.close()
    return { rows: lines.length, isSorted: lines.every((line, row) => line === `${row}`), during, afterEnd }
  })
  expect(seen).toEqual({ rows: 40_000, isSorted: true, during: 1, afterEnd: 0 })
})
