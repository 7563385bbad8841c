// The same work for every contender.
//
//   check        an integer column whose sum proves the answer
//   text         a text column whose values are compared too, once the clock has stopped
//   firstVisit   the contender's code is downloaded and started on the clock
//   aggregates   count and sum `total` by a key, for one `payment`, one query after another
//   target       by link, how many times as fast as the fastest peer the library aims to be; these links are raced by default

const padded = (number, width) => String(number).padStart(width, '0')
const sequence = (length, item) => Array.from({ length }, (_, index) => item(index))

export const partNames = (count) => sequence(count, (index) => `parts/part-${padded(index, 2)}.parquet`)
export const wideName = (index) => `c${padded(index, 3)}`

const events = { files: ['events.parquet'], check: 'id' }
const trips = { files: ['trips.parquet'], check: 'origin', zstd: true }
const items = { files: ['items.parquet'], check: 'part_id' }
const docs = { files: ['docs.parquet'], check: 'id' }
const parts = { files: partNames(64), columns: ['id', 'country', 'amount'], check: 'id' }

const head = { ...events, limit: 100, text: 'url' }
const window = { ...events, columns: ['id', 'country', 'amount', 'i0'], offset: 860_000, limit: 100, text: 'country' }
const project = { ...events, columns: ['country', 'amount', 'i1'], check: 'i1' }

const firstVisit = (title, workload, home) => ({ title, ...workload, firstVisit: true, target: home ? { home } : {} })

export const workloads = {
  'first-head': firstVisit('The first 100 rows of `events`', head, 4.2),
  'first-trips': firstVisit('The first 100 rows of `trips`', { ...trips, limit: 100, text: 'forwarded' }, 6),
  'first-docs': firstVisit('The first 20 texts of `docs`', { ...docs, limit: 20, text: 'text' }, 2.2),
  'first-items': firstVisit('The first 100 rows of `items`', { ...items, limit: 100, text: 'comment' }, 3.2),
  'first-window': firstVisit('100 rows from row 860,000 of `events`, 4 columns', window, 1.2),
  'first-footer': firstVisit(
    'The first 100 rows behind a footer of 6 MB',
    { files: ['footer.parquet'], check: 'id', limit: 100, text: 'word' },
    3,
  ),
  cold: firstVisit('3 columns of `events`', project),

  head: { title: 'The first 100 rows of `events`', ...head, target: { wan: 2 } },
  window: { title: '100 rows from row 860,000 of `events`, 4 columns', ...window, target: { wan: 1.5 } },
  project: { title: '3 columns of `events`', ...project, target: { wan: 1.3 } },
  full: { title: 'All of `events`', ...events, target: { wan: 1.15, lan: 1.5 } },
  lookup: {
    title: '16 scattered ids in `events`, 3 columns',
    ...events,
    columns: ['id', 'token', 'amount'],
    ids: sequence(16, (index) => 31_337 + index * 61_001),
    text: 'token',
    target: { wan: 2, home: 2.5 },
  },
  wide: {
    title: 'Every second column of `wide`',
    files: ['wide.parquet'],
    columns: sequence(52, (index) => wideName(index * 2)),
    check: 'c010',
    target: { wan: 1.5, home: 1.2 },
  },
  column: {
    title: 'One column of `trips`, in row groups of 10,000 rows',
    ...trips,
    files: ['groups.parquet'],
    columns: ['origin'],
    target: { wan: 1.2, home: 1.1, h1: 1.2 },
  },
  parts: { title: '3 columns of 64 small files', ...parts, target: { wan: 1.6, home: 3, h1: 2.2 } },
  revisit: {
    title: 'One id in 64 small files, after a reload',
    ...parts,
    ids: [200_123],
    text: 'country',
    secondVisit: true,
    target: { wan: 4 },
  },
  trips: { title: 'All of `trips`', ...trips, target: { wan: 1.5 } },
  items: { title: 'All of `items`', ...items, target: { wan: 1.05 } },
  vectors: { title: 'All of `vectors`', files: ['vectors.parquet'], check: 'id', zstd: true, target: { wan: 1.35 } },

  group: {
    title: 'Count and sum `trips` by one of 265 keys, under a filter',
    files: trips.files,
    columns: ['payment', 'origin', 'total'],
    aggregates: [{ payment: 1, by: 'origin' }],
    target: { wan: 3.5 },
  },
  dashboard: {
    title: 'That and the same by day, under four filters in turn',
    files: trips.files,
    columns: ['payment', 'origin', 'pickup', 'total'],
    aggregates: [1, 2, 3, 4].flatMap((payment) => ['origin', 'day'].map((by) => ({ payment, by }))),
    target: { wan: 2.2 },
  },
}

const tableOf = (locations) => `read_parquet([${locations.map((name) => `'${name}'`).join(', ')}])`

/** The workload as SQL over these paths or URLs. */
export function sqlOf({ columns, ids, limit, offset }, locations) {
  return [
    `SELECT ${columns?.join(', ') ?? '*'} FROM ${tableOf(locations)}`,
    ids && `WHERE id IN (${ids.join(', ')})`,
    limit && `LIMIT ${limit}`,
    offset && `OFFSET ${offset}`,
  ]
    .filter(Boolean)
    .join(' ')
}

/** One of a workload's aggregates as SQL, which gives each group's key, count and sum. A day is in milliseconds. */
export function aggregateSql({ payment, by }, locations) {
  const [key, number] = by === 'day' ? ['pickup::DATE', 'epoch_ms(key::TIMESTAMP)'] : [by, 'key']
  const groups = `SELECT ${key} AS key, count(*) AS trips, sum(total) AS revenue
    FROM ${tableOf(locations)} WHERE payment = ${payment} GROUP BY 1`
  return `SELECT ${number} AS key, trips, revenue FROM (${groups}) ORDER BY 1`
}
