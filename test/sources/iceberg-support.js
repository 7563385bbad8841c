import { randomUUID } from 'node:crypto'
import { createClient } from 'parquet-fetch'
import { openStore } from 'parquet-fetch/store'
import { expect } from 'vitest'

export const ids = async (scan) => (await scan.toArray({ values: 'js' })).map(({ id }) => id)
export const failure = (scan) =>
  scan.toTable().then(
    () => expect.unreachable('it gave rows'),
    (error) => error,
  )

/** Puts a table's files in a memory:// folder of their own. */
export async function inMemory(files) {
  const url = `memory://${randomUUID()}/`
  const store = await openStore(url)
  for (const [path, bytes] of Object.entries(files)) {
    const writer = await store.createAtomic(path)
    await writer.write(bytes)
    await writer.commit()
  }
  const client = createClient()
  const remove = () => Promise.all(Object.keys(files).map((path) => store.delete(path)))
  return { url, client, remove, scan: (options) => client.scan(url, options) }
}
