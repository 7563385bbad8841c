// pyarrow reads every layout back equal.

import { mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { createClient } from 'parquet-fetch'
import { openStore, write } from 'parquet-fetch/store'
import { describe, expect, onTestFinished, test } from 'vitest'
import { lacksPython, runPython } from '../support/python.js'

const MAKE = `
import datetime, decimal, random, sys, pyarrow as pa, pyarrow.parquet as pq
random.seed(5)
rows = 12_000
def some(make): return None if random.random() < 0.15 else make()
def many(make): return [some(make) for _ in range(random.choice([0, 1, 1, 3, 12]))]
def column(type, make): return pa.array([some(make) for _ in range(rows)], type)
word = lambda: random.choice(['', 'é' * 70, '\\U0010ffff' * 20, 'a', 'b' * random.randrange(90)])
small = lambda: random.randrange(-100, 100)
keys = ['a/b', '..', '', ' x ', 'NULL', '50%', 'a+b', 'é😀', 'up', 'UP', '007', 'a=b']
pq.write_table(pa.table({
  'id': range(rows),
  'key': column(pa.string(), lambda: random.choice(keys)),
  'text': column(pa.string(), word),
  'unique': column(pa.binary(), lambda: random.randbytes(random.randrange(80))),
  'flag': column(pa.bool_(), lambda: random.random() < 0.5),
  'tiny': column(pa.int8(), small),
  'huge': column(pa.uint64(), lambda: random.getrandbits(64)),
  'ratio': column(pa.float32(), random.random),
  'price': column(pa.decimal128(9, 2), lambda: decimal.Decimal(small()).scaleb(-2)),
  'wide': column(pa.decimal128(25, 3), lambda: decimal.Decimal(random.randrange(-10**24, 10**24)).scaleb(-3)),
  'at': column(pa.timestamp('us', 'Europe/Berlin'), lambda: random.getrandbits(50)),
  'grid': column(pa.list_(pa.list_(pa.int16())), lambda: many(lambda: many(small))),
  'items': column(pa.list_(pa.struct({'n': pa.int64(), 'tags': pa.list_(pa.string())})), lambda: many(lambda: {'n': some(small), 'tags': some(lambda: many(word))})),
  'counts': column(pa.map_(pa.string(), pa.int32()), lambda: [(str(i), n) for i, n in enumerate(many(small))]),
  'nothing': pa.nulls(rows),
}), sys.argv[1] + '/source.parquet', row_group_size=2500)
`

const CHECK = `
import sys, pyarrow as pa, pyarrow.compute as pc, pyarrow.parquet as pq
folder = sys.argv[1]
source = pq.read_table(folder + '/source.parquet')
for name in sys.argv[2:]:
  table = pq.read_table(f'{folder}/{name}')
  table = table.set_column(table.schema.get_field_index('key'), 'key', table['key'].cast(pa.string())).select(source.column_names)
  print(name, table.sort_by('id').equals(source))
file = pq.ParquetFile(folder + '/sorted')
print(file.read().equals(source.sort_by([('text', 'descending'), ('wide', 'ascending')])), len(file.metadata.row_group(0).sorting_columns))
for at, name in enumerate(source.column_names[:10]):
  stated, true = file.metadata.row_group(0).column(at).statistics, pc.min_max(file.read_row_group(0)[name]).as_py()
  assert stated.min <= true['min'] and stated.max >= true['max'], name
`

const LAYOUTS = {
  plain: { compression: 'none' },
  paged: { compression: 'gzip', pageBytes: 3000, rowGroupRows: 5000 },
  indexed: { compression: 'zstd', bloomFilters: ['id', 'text', 'wide', 'items.n'] },
  sorted: { sortBy: [{ column: 'text', direction: 'desc' }, 'wide'] },
  partitioned: { partitionBy: ['key'], sortBy: ['at'] },
}

describe.skipIf(lacksPython())('pyarrow', () => {
  test('reads every layout back equal', async () => {
    const folder = await mkdtemp(join(tmpdir(), 'parquet-fetch-pyarrow-'))
    // So little that the sorts spill.
    const client = createClient({ memory: 1 << 20 })
    onTestFinished(() => Promise.all([client.close(), rm(folder, { recursive: true })]))
    await runPython('-c', MAKE, folder)
    const store = await openStore(pathToFileURL(folder))
    for (const [name, layout] of Object.entries(LAYOUTS))
      await write(store, name, client.scan(`${folder}/source.parquet`), layout)
    const names = Object.keys(LAYOUTS)
    expect((await runPython('-c', CHECK, folder, ...names)).trim().split('\n')).toEqual([
      ...names.map((name) => `${name} True`),
      'True 2',
    ])
  })
})
