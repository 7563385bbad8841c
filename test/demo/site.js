// The built demo under a sub-path of a plain static server, and a browser. Run `npm run build` first.
import { mkdtemp, rm } from 'node:fs/promises'
import { createRequire } from 'node:module'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { build, preview } from 'vite'
import { launchChromium } from '../support/browser.js'

export const SUB_PATH = '/some/where/'

export async function startDemo() {
  const outDir = await mkdtemp(join(tmpdir(), 'parquet-fetch-demo-'))
  const config = {
    configFile: fileURLToPath(new URL('../../demo/vite.config.ts', import.meta.url)),
    logLevel: 'error',
    build: { outDir },
  }
  await build(config)

  /** What the server was asked, to hold the page's figures against. */
  const log = []
  const logging = {
    name: 'logging',
    configurePreviewServer({ middlewares }) {
      middlewares.use((request, response, next) => {
        const entry = { method: request.method, path: request.url, bytes: 0 }
        log.push(entry)
        response.on('finish', () => {
          entry.status = response.statusCode
          if (request.method === 'GET') entry.bytes = Number(response.getHeader('content-length'))
        })
        next()
      })
    },
  }
  const server = await preview({ ...config, base: SUB_PATH, preview: { port: 0 }, plugins: [logging] })
  const url = server.resolvedUrls.local[0]
  const browser = await launchChromium()

  return {
    url,
    outDir,
    log,
    sampleRequests: () => log.filter(({ path }) => path.includes('/samples/')),
    /** A page with empty storage. `page.errors` gathers what it throws, `page.asked` every address that it requests. */
    async visit(search = '', options = {}) {
      const context = await browser.newContext({ viewport: { width: 1440, height: 960 }, ...options })
      const page = Object.assign(await context.newPage(), { errors: [], asked: [] })
      page.on('pageerror', (error) => page.errors.push(error))
      context.on('request', (request) => page.asked.push(request.url()))
      log.length = 0
      await page.goto(url + search)
      return page
    },
    closePages: () => Promise.all(browser.contexts().map((context) => context.close())),
    async close() {
      await browser.close()
      await server.close()
      await rm(outDir, { recursive: true })
    },
  }
}

/** Waits until the page has drawn what its last action started, and nothing is under way. */
export async function settled(page) {
  await page.evaluate(() => new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve))))
  await page.waitForFunction(() => document.querySelector('.figures') && !document.querySelector('[aria-busy=true]'))
}

/** The cells of the row with this number, counted from 1, once it has loaded. */
export async function rowText(page, number) {
  const row = page.locator(`[role=row][aria-rowindex="${number + 1}"]:not([aria-busy=true])`)
  await row.waitFor()
  return row.getByRole('gridcell').allTextContents()
}

export const figure = (page, label) => page.locator(`.figures dt:text-is("${label}") + dd strong`).textContent()

export async function drop(page, name, bytes) {
  await page.evaluate(
    ([name, bytes]) => {
      const dataTransfer = new DataTransfer()
      dataTransfer.items.add(new File([new Uint8Array(bytes)], name))
      document.body.dispatchEvent(new DragEvent('drop', { dataTransfer, bubbles: true, cancelable: true }))
    },
    [name, [...bytes]],
  )
}

export async function accessibilityFaults(page) {
  await page.addScriptTag({ path: createRequire(import.meta.url).resolve('axe-core/axe.min.js') })
  const { violations } = await page.evaluate(() => globalThis.axe.run())
  return violations.map(({ id, nodes }) => `${id}: ${nodes.map((node) => node.target).join(', ')}`)
}
