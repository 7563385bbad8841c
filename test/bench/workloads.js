// The same work for every contender. `check` is an integer column whose sum proves the answer, and `target` is how
// many times as fast as the fastest peer the library aims to be, by link.

const padded = (number, width) => String(number).padStart(width, '0')
const sequence = (length, item) => Array.from({ length }, (_, index) => item(index))

export const partNames = (count) => sequence(count, (index) => `parts/part-${padded(index, 2)}.parquet`)
export const wideName = (index) => `c${padded(index, 3)}`

const events = ['events.parquet']
const fromParts = { files: partNames(64), columns: ['id', 'country', 'amount'], check: 'id' }

export const workloads = {
  head: { about: 'the first 100 rows, 22 columns', files: events, limit: 100, check: 'id', target: { wan: 1.4 } },
  window: {
    about: '100 rows from row 860,000, 4 columns',
    files: events,
    columns: ['id', 'country', 'amount', 'i0'],
    offset: 860_000,
    limit: 100,
    check: 'id',
    target: { wan: 1.3 },
  },
  project: {
    about: '3 of 22 columns, every row',
    files: events,
    columns: ['country', 'amount', 'i1'],
    check: 'i1',
    target: { wan: 1.6 },
  },
  full: { about: 'the whole file', files: events, check: 'id', target: { wan: 1.15, lan: 1.5 } },
  lookup: {
    about: '16 scattered ids, 3 columns',
    files: events,
    columns: ['id', 'token', 'amount'],
    ids: sequence(16, (index) => 31_337 + index * 61_001),
    check: 'id',
    target: { wan: 1.5 },
  },
  wide: {
    about: 'every second column of 105',
    files: ['wide.parquet'],
    columns: sequence(52, (index) => wideName(index * 2)),
    check: 'c010',
    target: { wan: 1.5 },
  },
  parts: { about: '3 columns of 64 small files', ...fromParts, target: { wan: 1.5, h1: 1.5 } },
  revisit: {
    about: 'one id in those 64 files, after a reload',
    ...fromParts,
    ids: [200_123],
    secondVisit: true,
    target: { wan: 4 },
  },
  cold: {
    about: '`project`, with the download and start of code and wasm',
    files: events,
    columns: ['country', 'amount', 'i1'],
    check: 'i1',
    cold: true,
    target: {},
  },
}

/** The workload as SQL over these paths or URLs. */
export function sqlOf({ columns, ids, limit, offset }, locations) {
  return [
    `SELECT ${columns?.join(', ') ?? '*'} FROM read_parquet([${locations.map((name) => `'${name}'`).join(', ')}])`,
    ids && `WHERE id IN (${ids.join(', ')})`,
    limit && `LIMIT ${limit}`,
    offset && `OFFSET ${offset}`,
  ]
    .filter(Boolean)
    .join(' ')
}
