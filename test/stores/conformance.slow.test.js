import { readFileSync } from 'node:fs'
import { mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath, pathToFileURL } from 'node:url'
import { Miniflare } from 'miniflare'
import { openStore } from 'parquet-fetch/store'
import { build } from 'rolldown'
import { afterAll, describe, expect, test } from 'vitest'
import '../../workers/cloudflare/single-threaded-gc.js'
import { lacksAzurite, startAzurite } from '../support/azurite.js'
import { startBrowser } from '../support/browser.js'
import { startS3 } from '../support/s3-server.js'
import { startSeaweed } from '../support/seaweed.js'
import { paths } from './bytes.js'
import { checks } from './conformance.js'

const own = (name) => fileURLToPath(new URL(name, import.meta.url))
const cleanUps = []
afterAll(() => Promise.all(cleanUps.map((cleanUp) => cleanUp())))

/** Starts something when a test first needs it, and closes it after the last. */
function shared(start) {
  let started
  return () => {
    started ??= start().then((value) => {
      cleanUps.push(() => value.close())
      return value
    })
    return started
  }
}

const folder = shared(async () => {
  const path = await mkdtemp(join(tmpdir(), 'conformance-'))
  return { url: pathToFileURL(path).href, close: () => rm(path, { recursive: true }) }
})
const loopback = shared(() => startS3({ pageSize: 3 }))
const seaweed = shared(startSeaweed)
const azurite = shared(startAzurite)
const google = shared(() => startS3({ pageSize: 3, anonymous: true }))
const chromium = shared(async () => {
  const files = Object.fromEntries(['bytes.js', 'conformance.js'].map((name) => [`/${name}`, readFileSync(own(name))]))
  const site = await startBrowser({ files })
  return { page: await site.newPage(), close: site.close }
})
const workerd = shared(async () => {
  const { output } = await build({
    input: own('r2-worker.js'),
    platform: 'browser',
    write: false,
    output: { codeSplitting: false },
  })
  const worker = new Miniflare({
    modules: [{ type: 'ESModule', path: 'worker.js', contents: output[0].code }],
    compatibilityDate: '2026-04-01',
    r2Buckets: ['DATA'],
    host: '127.0.0.1',
    cf: false,
  })
  return { worker, close: () => worker.dispose() }
})

const inNode = async (name, location, options) => checks[name].run(await openStore(location, options))

async function inChromium(name, location, options) {
  const { page } = await chromium()
  const run = async ([name, location, options]) => {
    const [{ openStore }, { checks }] = await Promise.all([load('parquet-fetch/store'), load('/conformance.js')])
    return checks[name].run(await openStore(location, options))
  }
  const result = await page.evaluate(run, [name, location, options])
  expect(page.errors).toEqual([])
  return result
}

const targets = {
  memory: (name, root) => inNode(name, `memory://conformance/${root}`),
  files: async (name, root) => inNode(name, `${(await folder()).url}/${root}`),
  'the loopback S3': async (name, root) => inNode(name, `s3://data/${root}`, (await loopback()).options),
  'SeaweedFS from Node': async (name, root) => inNode(name, `s3://data/${root}`, (await seaweed()).options),
  'SeaweedFS from Chromium': async (name, root) => inChromium(name, `s3://data/${root}`, (await seaweed()).options),
  'an imitation of Google': async (name, root) => {
    const { endpoint } = (await google()).options
    const authorize = async ({ url }) => ({ url: url.replace('https://storage.googleapis.com', endpoint) })
    return inNode(name, `gs://data/${root}`, { authorize })
  },
  'an R2 binding': async (name) => {
    const { worker } = await workerd()
    return (await worker.dispatchFetch('http://127.0.0.1/', { method: 'POST', body: name })).json()
  },
}

if (!lacksAzurite()) {
  targets['Azurite from Node'] = async (name, root) => inNode(name, `az://data/${root}`, (await azurite()).options)
  targets['Azurite from Chromium'] = async (name, root) =>
    inChromium(name, `abfss://data@acme.dfs.core.windows.net/${root}`, (await azurite()).options)
}

const { TEST_S3_URL, TEST_S3_ENDPOINT, AWS_REGION, AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY, AWS_SESSION_TOKEN } =
  process.env
if (TEST_S3_URL) {
  targets['a real bucket'] = async (name) => {
    const credentials = {
      accessKeyId: AWS_ACCESS_KEY_ID,
      secretAccessKey: AWS_SECRET_ACCESS_KEY,
      sessionToken: AWS_SESSION_TOKEN,
    }
    const location = `${TEST_S3_URL.replace(/\/$/, '')}/${crypto.randomUUID()}/`
    const store = await openStore(location, { endpoint: TEST_S3_ENDPOINT, region: AWS_REGION, credentials })
    try {
      return await checks[name].run(store)
    } finally {
      for (const path of await paths(store)) await store.delete(path)
    }
  }
}

describe.each(Object.keys(targets))('%s', (target) => {
  test.for(Object.keys(checks))('%s', async (name, { task }) => {
    const { expected, withoutLargePrecondition = expected } = checks[name]
    const seen = await targets[target](name, `root${task.id}`)
    expect(seen).toEqual(/R2|Google/.test(target) ? withoutLargePrecondition : expected)
  })
})
