// The same work for every contender. `check` is an integer column whose sum proves the answer, and `target` is how
// many times as fast as the fastest peer the library aims to be, by link.

const padded = (number, width) => String(number).padStart(width, '0')
const sequence = (length, item) => Array.from({ length }, (_, index) => item(index))

export const partNames = (count) => sequence(count, (index) => `parts/part-${padded(index, 2)}.parquet`)
export const wideName = (index) => `c${padded(index, 3)}`

const events = ['events.parquet']
const fromParts = { files: partNames(64), columns: ['id', 'country', 'amount'], check: 'id' }

export const workloads = {
  head: { files: events, limit: 100, check: 'id', target: { wan: 1.4 } },
  window: {
    files: events,
    columns: ['id', 'country', 'amount', 'i0'],
    offset: 860_000,
    limit: 100,
    check: 'id',
    target: { wan: 1.3 },
  },
  project: {
    files: events,
    columns: ['country', 'amount', 'i1'],
    check: 'i1',
    target: { wan: 1.6 },
  },
  full: { files: events, check: 'id', target: { wan: 1.15, lan: 1.5 } },
  lookup: {
    files: events,
    columns: ['id', 'token', 'amount'],
    ids: sequence(16, (index) => 31_337 + index * 61_001),
    check: 'id',
    target: { wan: 1.5 },
  },
  wide: {
    files: ['wide.parquet'],
    columns: sequence(52, (index) => wideName(index * 2)),
    check: 'c010',
    target: { wan: 1.5 },
  },
  parts: { ...fromParts, target: { wan: 1.5, h1: 1.5 } },
  revisit: {
    ...fromParts,
    ids: [200_123],
    secondVisit: true,
    target: { wan: 4 },
  },
  // `project` again, with the download and start of code and wasm.
  cold: {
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
