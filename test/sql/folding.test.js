// Calls on constants whose code loads on first use. No earlier statement of this file has loaded the code of a later one.

import { createClient } from 'parquet-fetch'
import { afterAll, expect, test } from 'vitest'

const client = createClient()
afterAll(() => client.close())
const ask = (text) => client.sql(text).toArray({ values: 'js' })

test.each([
  "json_array_length('[1, 2]')",
  "length(repeat('a', 2))",
  "length(md5('a')) - 30",
  "length(regexp_extract('abc', '^ab'))",
  "day(strptime('2 May 2024', '%d %b %Y'))",
  'len(range(2))',
  'list_sum([1, 1])',
  "month(age(DATE '2024-03-01', DATE '2024-01-01'))",
  "1 + ('abc' LIKE '%b%')::INTEGER",
  '1 + (6 IN (1, 2, 3, 4, 5, 6))::INTEGER',
])('%s can stand in LIMIT and OFFSET', async (two) => {
  expect(await ask(`FROM range(9) t (i) LIMIT ${two} OFFSET ${two}`)).toEqual([{ i: 2 }, { i: 3 }])
})

test('a call that fails once its code has loaded is told as its own fault', async () => {
  await expect(ask("SELECT regexp_matches('a', '(')")).rejects.toThrow('The regular expression is not valid')
})
