import { afterAll, expect, test } from 'vitest'
import { NODE_LIMITS } from '../../src/base/limits.ts'
import { buildClient } from '../../src/client/client.ts'
import { createLocalHost } from '../../src/client/local-host.ts'
import { failure } from '../engine/support.js'

const options = { memory: 4_000_000 }
const platform = { limits: { ...NODE_LIMITS, stateBytes: options.memory }, wasm: () => expect.unreachable() }
const client = buildClient(options, () => createLocalHost(options, platform))
afterAll(() => client.close())

const MANY = 'range(1000000000) AS t (n)'

test.each([
  ['join', `SELECT count(*) FROM ${MANY} JOIN range(1000000000) ON n = range`],
  ['sort', `FROM ${MANY} ORDER BY -n`],
  ['window', `SELECT lag(n) OVER (ORDER BY n) FROM ${MANY}`],
  ['aggregate', `SELECT median(n) FROM ${MANY}`],
  ['table', `CREATE TABLE t AS FROM ${MANY}`],
])('the %s that outgrows the ledger fails with a remedy, and gives its memory back', async (what, text) => {
  const connection = client.connect()
  const error = await failure(connection.exec(text))
  expect(error).toMatchObject({ code: 'LIMIT_EXCEEDED', message: expect.stringMatching(`${what}.*bytes\\. \\w+`) })
  expect(await connection.sql('SELECT median(range) AS m FROM range(100001)').toArray()).toEqual([{ m: 50_000 }])
})
