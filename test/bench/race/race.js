import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { launchChromium } from '../../support/browser.js'
import { scratch } from '../paths.js'
import { megabytes, whole } from '../report/format.js'
import { CONTENDERS, contendersOf, isTie, OURS, standing } from '../report/standing.js'
import { workloads } from '../workloads.js'
import { checkAnswer, expectedAnswer, neededBytes } from './expected.js'
import { floorOf, links } from './links.js'
import { runOnce } from './run.js'
import { buildSite } from './site.js'
import { startStore } from './store.js'
import { traceOf } from './trace.js'

/** A peer whose first run takes this many times as long as another peer's cannot be the fastest, and runs no more. */
const FAR_BEHIND = 1.75

function pick(kind, known, wanted = known) {
  const unknown = wanted.find((name) => !known.includes(name))
  if (unknown) throw new Error(`No ${kind} is called ${unknown}. There are: ${known.join(', ')}.`)
  return wanted
}

function rowsOf(options) {
  const chosenLinks = options.links && pick('link', Object.keys(links), options.links)
  return pick('workload', Object.keys(workloads), options.workloads).flatMap((name) => {
    const { target, firstVisit, files } = workloads[name]
    if (options.headline && !firstVisit) return []
    if (!existsSync(join(options.data, files[0]))) {
      console.warn(`${name} is left out: ${files[0]} is missing.`)
      return []
    }
    const usual = Object.keys(target)
    const named = usual.length === 0 && options.workloads ? ['wan'] : usual
    return (chosenLinks ?? named).map((link) => ({ link, name }))
  })
}

/** Saves after every row, so a race that is cut short still counts. */
export async function race(options, results) {
  const rows = rowsOf(options)
  const chosen = pick('contender', Object.keys(CONTENDERS), options.contenders)
  const site = scratch('site')
  await buildSite(site, options.baseline)
  const browser = await launchChromium(['--ignore-certificate-errors'])
  const stores = {}
  try {
    if (!options.baseline) results.set(['browser'], `Chromium ${browser.version()}`)
    for (const { link, name } of rows) {
      stores[link] ??= await startStore({ ...links[link], folder: options.data, site })
      if (options.baseline) {
        await raceBaseline(browser, { link, name, store: stores[link] }, options)
        continue
      }
      // DuckDB-Wasm takes up to half a minute a run, so unless it is asked for, it races a workload on one link.
      const sitsOut = (contender) => contender === 'duckdb-wasm' && ['h1', 'lan'].includes(link) && !options.contenders
      const contenders = contendersOf(workloads[name]).filter((one) => chosen.includes(one) && !sitsOut(one))
      await raceRow(browser, { link, name, store: stores[link], contenders }, options, results)
    }
  } finally {
    await browser.close()
    for (const store of Object.values(stores)) store.close()
  }
}

async function raceRow(browser, { link, name, store, contenders }, options, results) {
  const workload = workloads[name]
  const key = ['race', link, name]
  // A few rows need only the start of each page, so whole pages are no floor for them.
  const needed = workload.limit || workload.ids ? undefined : await neededBytes(workload, options.data)
  const floor = needed && floorOf(link, needed)
  results.set([...key, 'needed'], needed)
  results.set([...key, 'floor'], floor)
  console.log(`${link} ${name}${needed ? `: needs ${megabytes(needed)} MB, floor ${whole(floor)} ms` : ''}`)

  const runs = await checkedRuns(browser, { name, store, contenders }, options)
  for (const contender of contenders) {
    const cell = runs.has(contender) ? summarise(runs.get(contender), options) : undefined
    if (cell) console.log(`  ${contender.padEnd(14)}${describe(cell)}`)
    results.set([...key, 'cells', contender], cell)
  }
  const { peer, ratio } = standing(results.get(key))
  if (!ratio) return
  const source = contenders.includes(peer) ? '' : ' in an earlier run'
  console.log(
    `  ${ratio.toFixed(2)} times as fast as ${peer}${source}${isTie(ratio) ? ', a tie' : ''}; target ${workload.target[link] ?? 'none'}`,
  )
}

async function raceBaseline(browser, { link, name, store }, options) {
  console.log(`${link} ${name}`)
  const runs = await checkedRuns(browser, { name, store, contenders: [OURS, 'baseline'] }, options)
  for (const [contender, done] of runs) console.log(`  ${contender.padEnd(14)}${describe(summarise(done, options))}`)
  if (runs.size < 2) return
  // Two runs that follow each other share the machine's slow minutes, so their ratio varies less than their times.
  const ratios = runs.get(OURS).map(({ time }, round) => runs.get('baseline')[round].time / time)
  const median = ratios.toSorted((a, b) => a - b)[ratios.length >> 1]
  const wins = ratios.filter((ratio) => ratio > 1).length
  console.log(`  ${median.toFixed(2)} times as fast as the baseline; faster in ${wins} of ${ratios.length} rounds`)
}

async function checkedRuns(browser, { name, store, contenders }, { data, runs, client, profile, cpu }) {
  const workload = workloads[name]
  const expected = await expectedAnswer(workload, data)
  return takeTurns(contenders, runs, async (contender) => {
    const run = await runOnce(browser, { store, contender, workload, client, profile, cpu })
    checkAnswer(run.answer, expected)
    return run
  })
}

/** Each contender's runs. They alternate, so that a slow minute of the machine falls on all of them. */
async function takeTurns(contenders, rounds, run) {
  const runs = new Map(contenders.map((contender) => [contender, []]))
  const isFarBehind = (contender) => {
    const peers = [...runs].filter(([name]) => name !== OURS).map(([, [first]]) => first.time)
    return contender !== OURS && runs.get(contender)[0].time > FAR_BEHIND * Math.min(...peers)
  }
  for (let round = 0; round < rounds; round++) {
    for (const [contender, done] of runs) {
      if (round > 0 && isFarBehind(contender)) continue
      try {
        done.push(await run(contender))
      } catch (error) {
        console.error(`  ${contender.padEnd(14)}FAILED: ${error.message.slice(0, 1000)}`)
        process.exitCode = 1
        runs.delete(contender)
      }
    }
  }
  return runs
}

/** The run with the median time, and every run's time. */
function summarise(runs, { trace }) {
  const median = runs.toSorted((a, b) => a.time - b.time)[runs.length >> 1]
  if (trace) console.log(traceOf(median))
  const { time, firstRows, requests, bytes, codeBytes, stall, memory } = median
  return { time, times: runs.map((run) => run.time), firstRows, requests, bytes, codeBytes, stall, memory }
}

function describe({ time, times, firstRows, requests, bytes, codeBytes, stall, memory }) {
  const code = codeBytes > 0 ? ` (code ${megabytes(codeBytes)})` : ''
  return (
    `${whole(time).padStart(6)} ms (${times.map(whole).join(' ')}), first rows ${whole(firstRows)}, ` +
    `${requests} requests, ${megabytes(bytes)} MB${code}, stall ${whole(stall)}, peak ${megabytes(memory)} MB`
  )
}
