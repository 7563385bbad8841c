import { readFile, rm } from 'node:fs/promises'
import { join } from 'node:path'
import { gzipSync } from 'node:zlib'
import * as esbuild from 'esbuild'
import { publint } from 'publint'
import * as vite from 'vite'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import webpack from 'webpack'
import { bundleWorker, startWorker } from '../../workers/cloudflare/local.js'
import { launchChromium } from '../support/chromium.js'
import { startLoopback } from '../support/loopback.js'
import { sampleFile } from '../support/sample-file.js'
import { arrowModule, readFolder, serveFiles } from '../support/site.js'
import { checkTypes, installTarball, run, writeFiles } from './consumer.js'

const EXPECTED = 'id,kind\n998,k3\n999,k4\n 2 NOT_FOUND'
const PAGE = '<!doctype html><link rel="icon" href="data:,"><script type="module" src="/main.js"></script>'
let app
let store
let browser
let dist

/** Uses the decoder, a part that loads lazily, both entries and the user's own apache-arrow. */
const program = (options = '') => `
import { Table } from 'apache-arrow'
import { createClient, ParquetFetchError } from 'parquet-fetch'
import { openStore } from 'parquet-fetch/store'

async function read() {
  const client = createClient(${options})
  const rows = client.scan('${store.url('a.parquet')}', { columns: ['id', 'kind'], offset: 998 })
  const csv = await (await rows.toResponse('csv')).text()
  const error = await (await openStore('memory://x/')).open('missing').catch((error) => error)
  const table = await client.scan(new Blob([csv]), { format: 'csv' }).toTable()
  return [csv.replaceAll('\\r', ''), table instanceof Table && table.numRows, error instanceof ParquetFetchError && error.code].join(' ')
}
`
const inPage = (options) => `${program(options)}read().catch(String).then((text) => { window.result = text })`

async function resultAt(origin) {
  const page = await browser.newPage()
  try {
    const failed = new Promise((resolve) => page.on('pageerror', (error) => resolve(String(error))))
    await page.goto(origin)
    // A dev server may reload the page, and a strict policy forbids `waitForFunction`.
    const read = () => Promise.race([failed, page.evaluate('window.result').catch(() => undefined)])
    await expect.poll(read, { timeout: 45_000 }).toBeDefined()
    return await read()
  } finally {
    await page.close()
  }
}

async function resultOf(files, headers) {
  const site = await serveFiles({ '/index.html': PAGE, ...files }, headers)
  return resultAt(site.origin).finally(() => site.close())
}

async function esbuildBundle(contents, options) {
  const stdin = { contents, resolveDir: app }
  const { outputFiles } = await esbuild.build({ stdin, bundle: true, format: 'esm', write: false, ...options })
  return outputFiles
}

beforeAll(async () => {
  store = await startLoopback({ files: { 'a.parquet': await sampleFile({ rows: 1000 }) } })
  ;[app, browser] = await Promise.all([installTarball(), launchChromium()])
  dist = readFolder(join(app, 'node_modules/parquet-fetch/dist'))
  await writeFiles(app, { 'index.html': PAGE, 'main.js': inPage() })
})

afterAll(async () => {
  await Promise.all([browser?.close(), store?.close(), app && rm(app, { recursive: true })])
})

describe('with no configuration, the packed tarball reads a file under', () => {
  test('Vite dev', async () => {
    const server = await vite.createServer({ root: app, logLevel: 'error', server: { host: '127.0.0.1', port: 0 } })
    try {
      await server.listen()
      expect(await resultAt(server.resolvedUrls.local[0])).toBe(EXPECTED)
    } finally {
      await server.close()
    }
  })

  test('Vite build', async () => {
    await vite.build({ root: app, logLevel: 'error', build: { reportCompressedSize: false } })
    expect(await resultOf(readFolder(join(app, 'dist')))).toBe(EXPECTED)
  })

  test('webpack 5', async () => {
    const path = join(app, 'webpack')
    const config = { mode: 'production', context: app, entry: './main.js', output: { path, publicPath: '/' } }
    // Minifying takes most of a minute, and the other bundlers show that the package survives it.
    const stats = await new Promise((resolve, reject) => {
      webpack({ ...config, optimization: { minimize: false } }, (error, stats) =>
        error ? reject(error) : resolve(stats),
      )
    })
    expect(stats.compilation.errors).toEqual([])
    expect(await resultOf(readFolder(path))).toBe(EXPECTED)
  })

  test('esbuild', async () => {
    const [main] = await esbuildBundle(inPage(), { minify: true })
    expect(await resultOf({ '/main.js': main.text })).toBe(EXPECTED)
  })

  test('a module script from another origin', async () => {
    const cdn = await serveFiles({ ...dist, '/arrow.js': await arrowModule() }, { 'access-control-allow-origin': '*' })
    const imports = {
      'parquet-fetch': `${cdn.origin}/browser.js`,
      'parquet-fetch/store': `${cdn.origin}/store-browser.js`,
      'apache-arrow': `${cdn.origin}/arrow.js`,
    }
    const page = PAGE.replace('<script', `<script type="importmap">${JSON.stringify({ imports })}</script><script`)
    expect(await resultOf({ '/index.html': page, '/main.js': inPage() }).finally(() => cdn.close())).toBe(EXPECTED)
  })

  test('Node', async () => {
    await writeFiles(app, { 'node.js': `${program()}process.stdout.write(await read())` })
    expect(await run(process.execPath, ['node.js'], app)).toBe(EXPECTED)
  })

  test('wrangler', async () => {
    await writeFiles(app, { 'edge.js': `${program()}export default { fetch: async () => new Response(await read()) }` })
    const worker = await startWorker(await bundleWorker(join(app, 'edge'), join(app, 'edge.js')))
    try {
      expect(await (await fetch(worker.origin)).text()).toBe(EXPECTED)
    } finally {
      await worker.close()
    }
  })
})

describe('under a strict Content-Security-Policy', () => {
  const policy = (more = '') => ({
    'content-security-policy': `default-src 'self'; connect-src 'self' ${store.origin}; script-src 'self' 'wasm-unsafe-eval' ${more}`,
  })
  async function resultWith(options, headers) {
    const [main] = await esbuildBundle(inPage(options))
    const files = { '/worker.js': dist['/worker.js'], '/decoder.wasm': dist['/parquet_wasm_bg.wasm'] }
    return resultOf({ '/main.js': main.text, ...files }, headers)
  }

  test('the default worker is refused, with the remedy', async () => {
    expect(await resultWith('', policy())).toMatch(/^ParquetFetchError: .*createWorker/)
  })

  test.each([
    ["{ createWorker: () => new Worker('/worker.js'), wasm: '/decoder.wasm' }", ''],
    ['{ workers: 0 }', ''],
    ['{}', 'blob:'],
  ])('%s works', async (options, more) => {
    expect(await resultWith(options, policy(more))).toBe(EXPECTED)
  })

  test('Vite bundles the worker and the wasm by their subpaths', async () => {
    const imports = `import ScanWorker from 'parquet-fetch/worker?worker'
      import wasm from 'parquet-fetch/parquet_wasm_bg.wasm?url'`
    const main = imports + inPage('{ createWorker: () => new ScanWorker(), wasm }')
    await writeFiles(app, { 'strict/index.html': PAGE, 'strict/main.js': main })
    await vite.build({ root: join(app, 'strict'), logLevel: 'error', build: { reportCompressedSize: false } })
    expect(await resultOf(readFolder(join(app, 'strict/dist')), policy())).toBe(EXPECTED)
  })
})

describe('the package', () => {
  test.each(['node', 'browser'])('does nothing when a server imports its %s entry', async (condition) => {
    const script = `
      await import('apache-arrow')
      globalThis.fetch = WebAssembly.compile = globalThis.setTimeout = () => process.exit(1)
      const before = Object.keys(globalThis).length
      const { createClient, scan } = await import('parquet-fetch')
      await import('parquet-fetch/store')
      createClient(), scan('https://example.org/a.parquet')
      console.log(Object.keys(globalThis).length - before, import.meta.resolve('parquet-fetch').split('/').pop())`
    const args = [`--conditions=${condition}`, '--input-type=module', '--eval', script]
    expect(await run(process.execPath, args, app)).toBe(`0 ${condition}.js\n`)
  })

  test('exports the same names in every runtime', async () => {
    const entryPoints = ['browser', 'node', 'workerd'].flatMap((name) => [`${name}.js`, `store-${name}.js`])
    const absWorkingDir = join(app, 'node_modules/parquet-fetch/dist')
    const options = { absWorkingDir, format: 'esm', outdir: 'out', metafile: true, write: false }
    const { metafile } = await esbuild.build({ entryPoints: [...entryPoints, 'cloudflare.js'], ...options })
    const names = (file) => metafile.outputs[`out/${file}`].exports
    for (const file of entryPoints) {
      expect(names(file), file).toEqual(
        file.startsWith('store')
          ? ['openCheckpoints', 'openStore', 'write']
          : ['ParquetFetchError', 'aggregate', 'createClient', 'open', 'openFile', 'parseWhere', 'scan', 'sql'],
      )
    }
    expect(names('cloudflare.js')).toEqual(['ExportJob', 'Shard', 'createHandler'])
  })

  test('satisfies publint', async () => {
    const { messages } = await publint({ pkgDir: join(app, 'node_modules/parquet-fetch'), pack: false, strict: true })
    expect(messages.filter((message) => message.type !== 'suggestion')).toEqual([])
  })

  test.each([
    ['nodenext', []],
    ['preserve', ['browser']],
    ['preserve', ['workerd']],
  ])('has types that resolve with module %s and conditions %j', async (module, customConditions) => {
    expect(await checkTypes(app, { module, customConditions })).toBe('')
  })

  test('keeps to its size budgets', () => {
    const withImports = new Set(['/browser.js'])
    for (const name of withImports) {
      for (const [, path] of String(dist[name]).matchAll(/^import (?:.* from )?"\.(\/.+)";$/gm)) withImports.add(path)
    }
    const zipped = (names) => names.reduce((sum, name) => sum + gzipSync(dist[name]).length, 0)
    expect(withImports.size).toBeGreaterThan(1)
    expect(zipped([...withImports])).toBeLessThan(30_000)
    expect(zipped(['/text-worker.js'])).toBeLessThan(120_000)
    // This one holds every optional part too, of which SQL with its functions and patterns is a third.
    expect(zipped(['/worker.js'])).toBeLessThan(520_000)
  })

  test('ships the licences of what it bundles, and needs nothing else installed', async () => {
    const licences = String(dist['/THIRD-PARTY-LICENSES.md'])
    for (const name of ['parquet-wasm', 'comlink', 'idb-keyval', 'aws4fetch']) expect(licences).toContain(`## ${name} `)
    const manifest = JSON.parse(await readFile(join(app, 'node_modules/parquet-fetch/package.json'), 'utf8'))
    expect(manifest.dependencies).toBeUndefined()
  })
})
