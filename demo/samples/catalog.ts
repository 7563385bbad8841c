// What the generator writes and the page opens. Paths are relative to the site's `samples/` folder.

export const ORDER_COUNT = 500_000
/** Past 2^53, so a viewer that goes through JS numbers would show these ids wrongly. */
export const FIRST_ORDER_ID = 9_100_000_000_000_001n
export const RIDE_COUNT = 3_000_000
export const READING_COUNT = 10_000_000

/** The first thirty Mondays of 2025. */
export const WEEKS = Array.from({ length: 30 }, (_, week) =>
  new Date(Date.UTC(2025, 0, 6 + 7 * week)).toISOString().slice(0, 10),
)
export const weeklyPath = (week: string): string => `weekly/week=${week}/orders.parquet`

export const SAMPLES = {
  orders: { title: 'A year of shop orders', paths: ['orders.parquet'] },
  weekly: { title: 'Orders, a file a week', paths: WEEKS.map(weeklyPath) },
  rides: { title: 'Three million taxi rides', paths: ['rides.parquet'] },
  billion: {
    title: 'A billion rows: one file listed 100 times',
    paths: Array<string>(100).fill('readings.parquet'),
  },
  table: { title: 'Orders as a Delta table', paths: ['shop/'], format: 'delta' },
  csv: { title: 'Orders as CSV', paths: ['orders.csv'] },
  log: { title: 'A web server’s access log', paths: ['access.log'] },
} satisfies Record<string, { title: string; paths: string[]; format?: 'delta' }>

export type SampleName = keyof typeof SAMPLES

export const isSampleName = (name: string): name is SampleName => Object.hasOwn(SAMPLES, name)
