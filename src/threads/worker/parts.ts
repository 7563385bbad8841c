import { ParquetFetchError } from '../../base/errors.ts'
import { unwrap } from '../outcome.ts'
import type { PageApi } from '../protocol.ts'

declare function importScripts(...urls: string[]): void

/**
 * A worker made from text has no address to import from, and only the page's bundler knows where the package's files
 * went. So build/worker.ts turns each `import()` into a call of this function.
 */
export function fetchPartsFrom(page: PageApi): void {
  /** Parts share scripts, and loading one is a call to another process. */
  const loaded = new Set<string>()

  async function fetchPart(name: string): Promise<void> {
    // Each script has its own URL, since each names itself for stack traces.
    const scripts = unwrap(await page.part(name)).filter((script) => !loaded.has(script))
    const urls = scripts.map((script) => URL.createObjectURL(new Blob([script], { type: 'text/javascript' })))
    try {
      importScripts(...urls)
      for (const script of scripts) loaded.add(script)
    } catch (cause) {
      const remedy = 'Under a Content-Security-Policy, allow `script-src blob:`, or pass `createWorker`.'
      throw new ParquetFetchError('UNSUPPORTED', `The worker could not load more of its code. ${remedy}`, { cause })
    } finally {
      for (const url of urls) URL.revokeObjectURL(url)
    }
  }
  Object.assign(self, { fetchPart })
}
