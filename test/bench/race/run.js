import { setTimeout as sleep } from 'node:timers/promises'
import { peakResidentBytes } from '../process-usage.js'
import { profiled } from './profile.js'
import { watchThreads } from './thread-times.js'

/** The largest file takes 77 seconds over a phone's link, and a peer may fetch parts of it twice. */
const TIME_LIMIT = 300_000
/** A visitor stays a moment, in which a contender may finish writing its cache. */
const VISIT_MILLISECONDS = 300

const IDLE = { milliseconds: 150, cpuSeconds: 0.015, tries: 40 }

async function processesOf(browser) {
  const session = await browser.newBrowserCDPSession()
  const { processInfo } = await session.send('SystemInfo.getProcessInfo')
  await session.detach()
  return processInfo
}

/** A new window keeps Chromium busy for a moment. */
async function idle(browser) {
  let before = Number.NaN
  for (let tries = 0; tries < IDLE.tries; tries++) {
    const now = (await processesOf(browser)).reduce((sum, { cpuTime }) => sum + cpuTime, 0)
    if (Math.abs(now - before) <= IDLE.cpuSeconds) return
    before = now
    await sleep(IDLE.milliseconds)
  }
}

/** A page and its workers share one renderer process, and a fresh context gets a fresh one. */
async function rendererPeak(browser) {
  const processInfo = await processesOf(browser)
  const peaks = processInfo.filter(({ type }) => type === 'renderer').map(({ id }) => peakResidentBytes(id) ?? 0)
  return Math.max(0, ...peaks) || undefined
}

async function visit(page, { store, contender, workload, client, profile, cpu }) {
  await page.goto(store.pageUrl)
  await idle(page.context().browser())
  const entry = { name: contender, workload, options: client }
  if (!workload.firstVisit) await page.evaluate((given) => bench.load(given), entry)
  await store.takeLog()
  const measure = () => page.evaluate((args) => bench.measure(...args), [entry, workload.files.map(store.url)])
  const others = [
    { type: 'store', id: store.pid },
    { type: 'playwright', id: process.pid },
  ]
  const spent = cpu && watchThreads([...(await processesOf(page.context().browser())), ...others])
  const result = await (profile ? profiled(page, measure) : measure())
  if (spent) console.log(`  ${contender.padEnd(14)}${Math.round(result.time)} ms, ${spent()}`)
  const log = await store.takeLog()
  const bytesOf = (requests) => requests.reduce((sum, request) => sum + request.bytesSent, 0)
  const code = log.filter(({ path }) => !workload.files.includes(path))
  return { ...result, log, requests: log.length, bytes: bytesOf(log), codeBytes: bytesOf(code) }
}

/** One run of one workload by one contender, in a fresh browser context. */
export async function runOnce(browser, entry) {
  const context = await browser.newContext({ ignoreHTTPSErrors: true })
  const timer = setTimeout(() => context.close({ reason: `no answer in ${TIME_LIMIT} ms` }), TIME_LIMIT)
  try {
    const page = await context.newPage()
    if (entry.workload.secondVisit) {
      await visit(page, entry)
      await sleep(VISIT_MILLISECONDS)
    }
    return { ...(await visit(page, entry)), memory: await rendererPeak(browser) }
  } finally {
    clearTimeout(timer)
    await context.close()
  }
}
