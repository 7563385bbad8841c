// What a statement fetches: columns, filters and limits must reach the scans.

import { createClient } from 'parquet-fetch'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { dataMeter } from '../engine/support.js'
import { startLoopback } from '../support/loopback.js'
import { openOracle } from './oracle.js'

let oracle
let store
/** The bytes of the data pages of `events`. */
let whole

beforeAll(async () => {
  oracle = await openOracle()
  const events = `SELECT i AS id, TIMESTAMP '2015-01-01' + to_hours(4 * i) AS placed, md5(i::TEXT) || md5((-i)::TEXT) AS note,
    CASE WHEN i = 17 THEN 'nan'::DOUBLE ELSE i END AS score,
    [{content: md5(i || 'a') || md5(i || 'b'), role: 'user'}, {content: md5(i || 'c'), role: if(i % 9 = 0, 'tool', 'bot')}][:1 + i % 2] AS messages
    FROM range(20000) t (i)`
  await oracle.addTable('events', events, { layout: { rowGroupRows: 1000, pageBytes: 2048 } })
  await oracle.addTable('picks', "FROM (VALUES (5, 'a'), (19000, 'b')) t (id, label)")
  store = await startLoopback({ folder: oracle.folder })
  whole = await measure('FROM events')
})
afterAll(() => Promise.all([oracle.close(), store?.close()]))

/** Runs a statement in a new client, and gives the bytes of the data pages that it fetched. */
async function measure(text, { before } = {}) {
  const client = createClient({ io: { mergeGap: 0 }, workers: 0 })
  const connection = client.connect({
    tables: { events: store.url('events.parquet'), picks: store.url('picks.parquet') },
  })
  const meter = dataMeter()
  const options = { onRequest: meter.onRequest }
  if (before) await Promise.all([connection.exec(before, options), oracle.duckdb.run(before)])
  if (whole) expect(await oracle.findFault(text, [{ connection, ...options }])).toBeUndefined()
  else await connection.sql(text, options).toTable()
  await client.close()
  return meter.bytes
}

test.each([
  ['a limit', 'SELECT * FROM (SELECT id + 1 AS next, * FROM events) LIMIT 100', 0.06],
  ['columns through a CTE', 'WITH e AS (FROM events) SELECT sum(id) FROM e', 0.06],
  ['a filter through a CTE and a union', 'WITH e AS (FROM events UNION ALL FROM events) FROM e WHERE id = 7777', 0.06],
  ['a filter through groups', 'FROM (SELECT id, max(note) FROM events GROUP BY id) WHERE id < 50', 0.06],
  ['year()', 'SELECT max(note) FROM events WHERE year(placed) = 2020', 0.08],
  ['a cast', "FROM events WHERE placed::DATE = '2020-02-29'", 0.06],
  ['IS NOT DISTINCT FROM', 'FROM events WHERE id IS NOT DISTINCT FROM 7777', 0.06],
  ["a subquery's value", 'FROM events WHERE id = (SELECT max(id) FROM picks)', 0.06],
  ["a join's keys", 'SELECT label, note FROM events JOIN picks USING (id)', 0.06],
  ['the keys of IN', 'SELECT note FROM events WHERE id IN (SELECT id FROM picks)', 0.06],
  ['the length of a list', 'SELECT sum(len(messages)) FROM events', 0.01],
  ["an item's field", 'SELECT messages[2].role, count(*) FROM events GROUP BY 1', 0.01],
  [
    'list_transform',
    "SELECT count(*) FROM events WHERE list_contains(list_transform(messages, lambda m: m.role), 'bot')",
    0.01,
  ],
  ['UNNEST', 'SELECT m.role, count(*) FROM (SELECT unnest(messages) AS m FROM events) GROUP BY 1', 0.01],
  ['UNNEST in FROM', "SELECT count(*) FROM events, unnest(messages) t (m) WHERE m.role = 'tool'", 0.01],
  ['a sample', 'SELECT count(DISTINCT note), count(messages) FROM (FROM events USING SAMPLE 5 ROWS)', 0.1],
  ['a sample by share', 'SELECT count(DISTINCT note) BETWEEN 0 AND 99 FROM events USING SAMPLE 0.02% (bernoulli)', 0.1],
])('%s spares most of the file', async (_, text, share) => {
  const bytes = await measure(text)
  expect(bytes).toBeGreaterThan(0)
  expect(bytes / whole).toBeLessThan(share)
})

test('counts and extremes come from the footer, also through a table and a view', async () => {
  const before = 'CREATE TABLE t AS SELECT id AS n, placed, upper(note) FROM events; CREATE VIEW v AS FROM t'
  expect(await measure('SELECT count(*), min(n), max(placed) FROM v', { before })).toBe(0)
})

test('NaN is found above every bound, though statistics leave it out', async () => {
  await measure('SELECT id FROM events WHERE score > 1e9')
  await measure('SELECT id FROM events ORDER BY score DESC LIMIT 2')
  await measure('SELECT max(score) FROM events')
})

test('a sample is spread over the table, and its seed repeats it', async () => {
  const draw = async (seed) =>
    (await oracle.askOurs(`SELECT id FROM events USING SAMPLE 200 (reservoir, ${seed})`)).rows
  const [first, again, other] = [await draw(1), await draw(1), await draw(2)]
  expect(again).toEqual(first)
  expect(other).not.toEqual(first)
  expect(new Set(first.map(([id]) => Math.floor(id / 2000))).size).toBe(10)
})

test('the smaller side of a join is held, and no cross product is formed', async () => {
  const text = 'EXPLAIN SELECT count(*) FROM picks a, picks b, events e WHERE a.id = e.id AND b.label = e.note'
  const [[, plan]] = (await oracle.askOurs(text)).rows
  expect(plan.match(/join.*/g).every((line) => line.includes(' on '))).toBe(true)
  expect(plan.match(/scan \w+/g)).toEqual(['scan events', 'scan picks', 'scan picks'])
})
