import { execSync } from 'node:child_process'
import { resolve } from 'node:path'
import { parseArgs } from 'node:util'
import { root, scratch } from './paths.js'
import { CONTENDERS } from './report/standing.js'
import { openResults } from './results.js'
import { workloads } from './workloads.js'

const USAGE = `npm run bench -- [part ...] [options]

Parts
  race        the library against its peers, in Chromium (the default)
  compute     filters, groups, sorts and rows as objects, beside DuckDB-Wasm and hyparquet, in Node
  chromium    the same jobs in Chromium
  brush       a dashboard's moves beside DuckDB-Wasm 2.0, in Chromium
  mosaic      a first visit to a Mosaic page beside DuckDB-Wasm, in Chromium on home
  sql         web analytics and a star schema beside DuckDB-Wasm, in Node
  prepare     only builds the package and makes the data
  seekable    requests and bytes of openFile under four read patterns
  write       peak memory of writing 2 GB
  publish     writing Parquet, CSV and NDJSON against DuckDB-Wasm, the command, and a sort of 30 million rows
  formats     reading CSV, NDJSON, logs and Arrow against DuckDB-Wasm, readline and apache-arrow
  worker      memory and CPU time of the Cloudflare service, in workerd
  scale       time and memory at ten times the rows, columns, row groups and files
  memory      peak memory on files that are hard on it; needs Python with pyarrow and DuckDB
  tables      an Iceberg table of 200 files against icebird, and planning 100,000 files
  report      writes the results into docs/benchmarks.json, and from there the tables and the chart

Options
  --headline         only the first visits
  --workloads a,b    ${Object.keys(workloads).join(', ')}
  --links a,b        phone, home, wan, h1, lan; default: each workload's own
  --contenders a,b   ${Object.keys(CONTENDERS).join(', ')}
  --baseline folder  races against this dist/ of another commit, in place of the peers, and saves nothing
  --runs n           default 3
  --trace            prints the requests of each median run
  --profile          prints where each thread spent its time, in every run
  --cpu              prints the CPU time of each thread of the browser and the store, in every run; Linux only
  --client json      options for createClient in the race, such as '{"workers":1}'
  --small            write: 100 MB; scale: twice the size; worker: 100,000 rows
  --data folder      where the files are, or are made; default .cache/bench/data
  --results file     default .cache/bench/results.json
  --jobs pattern     compute, chromium, sql, publish, formats: only the jobs whose names match
  --kept             compute, chromium, sql: with the default client, which keeps the columns that it uses again
  --no-build         uses dist/ as it is`

const parts = {
  race: async () => (await import('./race/race.js')).race,
  compute: async () => (await import('./parts/compute.js')).compute,
  chromium: async () => (await import('./parts/compute.js')).computeInBrowser,
  brush: async () => (await import('./parts/compute.js')).brush,
  mosaic: async () => (await import('./parts/compute.js')).mosaic,
  sql: async () => (await import('./parts/sql.js')).sql,
  prepare: async () => () => {},
  seekable: async () => (await import('./parts/seekable.js')).seekable,
  write: async () => (await import('./parts/write.js')).write,
  publish: async () => (await import('./parts/publish.js')).publish,
  formats: async () => (await import('./parts/formats.js')).formats,
  worker: async () => (await import('./parts/worker.js')).worker,
  scale: async () => (await import('./parts/scale.js')).scale,
  memory: async () => (await import('./parts/memory.js')).memory,
  tables: async () => (await import('./parts/tables.js')).tables,
  report: async () => (await import('./report/report.js')).report,
}

const typed = (type, names) => Object.fromEntries(names.map((name) => [name, { type }]))
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    ...typed('string', ['workloads', 'links', 'contenders', 'baseline', 'runs', 'client', 'data', 'results', 'jobs']),
    ...typed('boolean', ['headline', 'trace', 'profile', 'cpu', 'small', 'kept', 'no-build', 'help']),
  },
})
const names = positionals.length > 0 ? positionals : ['race']
const options = {
  ...values,
  workloads: values.workloads?.split(','),
  links: values.links?.split(','),
  contenders: values.contenders?.split(','),
  runs: Number(values.runs ?? 3),
  client: values.client && JSON.parse(values.client),
  data: resolve(values.data ?? scratch('data')),
}
if (values.help || names.some((name) => !Object.hasOwn(parts, name)) || !(options.runs >= 1)) {
  console.log(USAGE)
  process.exit(values.help ? 0 : 2)
}

if (names.some((name) => name !== 'report')) {
  if (values.profile) process.env.KEEP_NAMES = 'true'
  if (!values['no-build']) execSync('npm run --silent build', { cwd: root, stdio: ['ignore', 'ignore', 'inherit'] })
  if (names.some((name) => name !== 'tables')) await (await import('./data/make.js')).makeData(options.data)
}
const results = openResults(values.results ?? scratch('results.json'))
for (const name of names) {
  const began = performance.now()
  await (await parts[name]())(options, results)
  console.log(`${name} took ${Math.round((performance.now() - began) / 1000)} s`)
}
