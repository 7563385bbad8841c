import { scan } from 'parquet-fetch'
import { expect, test } from 'vitest'
import { ints, parquetOf, range } from './support.js'

/** A file in the folder `k=folder`, which holds a column `k` too unless `own` is undefined. */
const FORMATS = {
  csv: (id, folder, own) => new File([own ? `id,k\n${id},${own}\n` : `id\n${id}\n`], `k=${folder}/${id}.csv`),
  parquet: (id, folder, own) =>
    new File([parquetOf({ id: ints([id]), ...(own && { k: ints([own]) }) })], `k=${folder}/${id}.parquet`),
}

test.each(Object.keys(FORMATS))(
  'a filter on a partition key agrees with the full scan, whichever %s files hold it',
  async (format) => {
    // Each of three files lacks the column, repeats its folder's value, or holds the next folder's.
    for (const choice of range(0, 27)) {
      const owns = range(0, 3).map((id) => [undefined, id + 1, ((id + 1) % 3) + 1][Math.floor(choice / 3 ** id) % 3])
      const files = owns.map((own, id) => FORMATS[format](id, id + 1, own))
      const read = (options) => scan(files, options).toArray({ values: 'js' })
      const all = await read({})
      expect(all.map(({ k }) => k)).toEqual(owns.includes(undefined) ? [1, 2, 3] : owns)
      for (const k of [1, 2, 3]) expect(await read({ where: { k } })).toEqual(all.filter((row) => row.k === k))
    }
  },
)
