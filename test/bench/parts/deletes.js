// Tables with deletes, in Node on local files. DuckDB-Wasm reads no table, so it joins the same files by hand.

import { deepStrictEqual } from 'node:assert'
import { join } from 'node:path'
import { createClient } from 'parquet-fetch'
import { makeTablesWithDeletes } from '../data/deletes.js'
import { median, startPeer, time } from './timing.js'

const SIZES = [
  { files: 1, rows: 10_000 },
  { files: 8, rows: 500_000 },
]
const TABLES = {
  none: { name: 'none' },
  vectors: { name: 'Delta deletion vectors', peer: 'positions' },
  positions: { name: 'Iceberg position deletes', peer: 'positions' },
  keys: { name: 'Iceberg equality deletes', peer: 'keys' },
}

/** A Delta vector is not Parquet, so the peer takes the same rows from the position deletes. */
function writePeerQuery(folder, files, kind) {
  const parts = Array.from({ length: files }, (_, file) => {
    const [data, deletes] = ['data', 'deletes'].map(
      (name) => `'${join(folder, kind ?? 'none', name, `${file}.parquet`)}'`,
    )
    const match = kind === 'keys' ? 'f.id = d.id' : 'f.file_row_number = d.pos'
    const live = kind ? `ANTI JOIN ${deletes} d ON ${match}` : ''
    return `SELECT kind, amount FROM read_parquet(${data}, file_row_number = true) f ${live}`
  })
  return `SELECT kind, count(*) AS n, sum(amount) FROM (${parts.join(' UNION ALL ')}) GROUP BY kind`
}

export async function timeDeletes({ data, runs }) {
  const peer = await startPeer()
  // Deleted rows would otherwise be found once, and kept.
  const client = createClient({ cache: false })
  const results = []
  for (const { files, rows } of SIZES) {
    const folder = join(data, `deletes-${files * rows}`)
    await makeTablesWithDeletes(folder, files, rows)
    for (const [table, { name, peer: kind }] of Object.entries(TABLES)) {
      const source = `${join(folder, table)}/`
      const addCounts = (groups) => groups.reduce((total, { n }) => total + Number(n), 0)
      const select = { n: { $count: '*' }, total: { $sum: 'amount' } }
      const jobs = {
        async scan() {
          let count = 0
          for await (const batch of client.scan(source)) count += batch.numRows
          return count
        },
        sum: async () => addCounts(await client.aggregate(source, { groupBy: ['kind'], select }).toArray()),
        peer: () => addCounts(peer.query(writePeerQuery(folder, files, kind)).toArray()),
      }
      const [expected, result] = [jobs.peer(), { name, rows: files * rows }]
      for (const [job, run] of Object.entries(jobs)) {
        deepStrictEqual(await run(), expected)
        const times = []
        while (times.length < runs) times.push(await time(run))
        result[job] = median(times)
      }
      results.push(result)
    }
  }
  await client.close()
  return results
}
