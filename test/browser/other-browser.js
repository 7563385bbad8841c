import { describe, vi } from 'vitest'
import { lacksBrowser } from '../support/other-browsers.js'

/** Runs the suites that are written for Chromium in another browser. */
export function describeBrowser(name) {
  vi.stubEnv('TEST_BROWSER', name)
  describe.skipIf(lacksBrowser(name))(name, () => {
    describe('scans', () => import('./scan.test.js'))
    describe('filters', () => import('./filters.test.js'))
    describe('the footer cache', () => import('./footer-cache.slow.test.js'))
    describe('exports', () => import('./exports.test.js'))
    describe('OPFS', () => import('./opfs.test.js'))
    describe('hosts', () => import('../stores/hosts/chromium.slow.test.js'))
  })
}
