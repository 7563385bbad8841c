import file from 'virtual:warm-up-file'
import type { Client } from '../client/types.ts'
import { unpack } from '../client/wasm.ts'

/**
 * Browsers compile each JavaScript and wasm function at its first call, and optimise it only once it has run a while.
 * Scanning a small built-in file moves that work from the first query into `ready()`.
 */
export async function warmUp(client: Client): Promise<void> {
  const blob = new Blob([await unpack(file)])
  await client.scan([blob, blob, blob]).toTable()
  const where = { int64: { $in: [1, 2, 3, 5, 8] }, int32: { $gte: 0 } }
  await client.scan(blob, { where, offset: 1, limit: 200 }).toTable()
  const select = { rows: { $count: '*' }, total: { $sum: 'float64' } } as const
  await client.aggregate([blob, blob, blob], { where: { int64: 1 }, groupBy: ['int32'], select }).toTable()
}
