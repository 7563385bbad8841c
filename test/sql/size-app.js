// An application, for browser.slow.test.js to weigh.
import { aggregate, scan, sql } from 'parquet-fetch'

window.runScan = (url) => scan(url, { limit: 1 }).toArray()
window.runAggregate = (url) =>
  aggregate(url, { where: { id: { $gt: 5 } }, groupBy: ['city'], select: { n: { $sum: 'id' } } }).toArray()
window.runSql = (text, url) => sql(text, { tables: { trips: url } }).toArray()
