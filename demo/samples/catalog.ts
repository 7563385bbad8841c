// What the generator writes and the page opens. Paths are relative to the site's `samples/` folder.

export const ORDER_COUNT = 500_000
/** Past 2^53, so a viewer that goes through JS numbers would show these ids wrongly. */
export const FIRST_ORDER_ID = 9_100_000_000_000_001n
export const READING_COUNT = 10_000_000

export const DAYS = Array.from({ length: 30 }, (_, day) => `2025-06-${String(day + 1).padStart(2, '0')}`)
export const dailyPath = (day: string): string => `daily/day=${day}/orders.parquet`

export const SAMPLES = {
  orders: { title: 'A year of shop orders', paths: ['orders.parquet'] },
  daily: { title: 'A month of orders, a file a day', paths: DAYS.map(dailyPath) },
  billion: {
    title: 'A billion rows: one file listed 100 times',
    paths: Array<string>(100).fill('readings.parquet'),
  },
  csv: { title: 'Orders as CSV', paths: ['orders.csv'] },
  log: { title: 'A web server’s access log', paths: ['access.log'] },
} satisfies Record<string, { title: string; paths: string[] }>

export type SampleName = keyof typeof SAMPLES

export const isSampleName = (name: string): name is SampleName => Object.hasOwn(SAMPLES, name)
