import { openCheckpoints, openStore } from 'parquet-fetch/store'
import { beforeEach, expect, test } from 'vitest'
import { outcome, paths, put, readText } from '../stores/bytes.js'

let store
let checkpoints
beforeEach(async ({ task }) => {
  store = await openStore(`memory://${task.id}/`)
  checkpoints = openCheckpoints(store, 'job')
})

test('the highest number is the latest, whatever else the store holds', async () => {
  expect(await checkpoints.latest()).toBeUndefined()
  for (const id of [0, 10, 9]) await checkpoints.add(id, { at: id })
  await put(store, 'job/99.json', 'other')
  await openCheckpoints(store, 'job/inner/').add(50, null)
  await openCheckpoints(store, 'job2').add(60, null)
  expect(await checkpoints.latest()).toEqual({ id: 10, state: { at: 10 } })
})

test('a number is written once', async () => {
  const outcomes = await Promise.all(['first', 'second'].map((state) => outcome(checkpoints.add(0, state))))
  expect(outcomes).toEqual(['ok', 'ALREADY_EXISTS'])
  expect(await checkpoints.latest()).toEqual({ id: 0, state: 'first' })
})

test('stored entries of format version 1 are read, and written the same', async () => {
  const fixtures = await openStore(new URL('fixtures/', import.meta.url))
  const { id, state } = await openCheckpoints(fixtures, 'checkpoints-v1').latest()
  expect({ id, state }).toEqual({ id: 12, state: { cursor: 'später', rows: 1200 } })
  await checkpoints.add(id, state)
  const stored = JSON.parse(await readText(fixtures, 'checkpoints-v1/0000000000000012.json'))
  expect(JSON.parse(await readText(store, 'job/0000000000000012.json'))).toEqual(stored)
})

test.each([
  ['{"version":2,"id":1}', 'UNSUPPORTED'],
  ['{"version":1,"id":2}', 'INVALID_FILE'],
  ['{"version":1,', 'INVALID_FILE'],
  ['null', 'INVALID_FILE'],
])('the entry %s is %s, not passed over', async (text, code) => {
  await checkpoints.add(0, 'good')
  await put(store, 'job/0000000000000001.json', text)
  expect(await outcome(checkpoints.latest())).toBe(code)
})

test('bad numbers and state that JSON would lose are refused', async () => {
  const calls = [
    ...[-1, 1.5, '1', 2 ** 53].map((id) => [id, null]),
    ...[1n, Number.NaN, new Map()].map((value) => [0, { value }]),
  ]
  for (const [id, state] of calls) expect(await outcome(checkpoints.add(id, state))).toBe('INVALID_QUERY')
  expect(await outcome(checkpoints.add(0, 'x'.repeat(5_000_000)))).toBe('LIMIT_EXCEEDED')
  expect(await paths(store)).toEqual([])
})
