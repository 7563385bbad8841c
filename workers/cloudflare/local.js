// The Worker on this machine: bundled by wrangler, run in workerd by Miniflare. Neither calls Cloudflare.

import { execFile } from 'node:child_process'
import { mkdir, readdir, readFile, rm, writeFile } from 'node:fs/promises'
import { createRequire } from 'node:module'
import { basename, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import { Miniflare } from 'miniflare'
import './single-threaded-gc.js'

const CONFIG = fileURLToPath(new URL('wrangler.jsonc', import.meta.url))
const OFFLINE = {
  WRANGLER_SEND_METRICS: 'false',
  WRANGLER_SEND_ERROR_REPORTS: 'false',
  WRANGLER_HIDE_BANNER: 'true',
  CLOUDFLARE_CF_FETCH_ENABLED: 'false',
}

/** Miniflare's options for the bindings that the service can do without. */
export const OPTIONAL_BINDINGS = {
  durableObjects: { SHARDS: { className: 'Shard', useSQLite: true } },
  workflows: { EXPORTS: { name: 'parquet-fetch-exports', className: 'ExportJob' } },
}

/** Runs `wrangler deploy --dry-run` on the service, or on another `entry` with its settings. Needs dist/. */
export async function bundleWorker(outDir, entry) {
  const wrangler = join(createRequire(import.meta.url).resolve('wrangler/package.json'), '../bin/wrangler.js')
  const config = JSON.parse((await readFile(CONFIG, 'utf8')).replace(/^\s*\/\/.*$/gm, ''))
  await rm(outDir, { recursive: true, force: true })
  await mkdir(outDir, { recursive: true })
  // Another entry need not export the classes that the service binds.
  const { workflows, durable_objects, migrations, ...settings } = config
  const path = entry ? join(outDir, 'wrangler.json') : CONFIG
  if (entry) await writeFile(path, JSON.stringify({ ...settings, main: entry }))
  const args = [wrangler, 'deploy', '--dry-run', '--config', path, '--outdir', outDir]
  await promisify(execFile)(process.execPath, args, { env: { ...process.env, ...OFFLINE } })
  const wasm = (await readdir(outDir)).filter((name) => name.endsWith('.wasm'))
  return {
    modulesRoot: outDir,
    modules: [
      { type: 'ESModule', path: join(outDir, basename(entry ?? config.main)) },
      ...wasm.map((name) => ({ type: 'CompiledWasm', path: join(outDir, name) })),
    ],
    compatibilityDate: config.compatibility_date,
    compatibilityFlags: config.compatibility_flags,
  }
}

/** `files` seed the DATA bucket, by key. The other options are Miniflare's. */
export async function startWorker(bundle, { files = {}, ...options } = {}) {
  const miniflare = new Miniflare({ ...bundle, cf: false, host: '127.0.0.1', r2Buckets: ['DATA'], ...options })
  try {
    const { origin } = await miniflare.ready
    const bucket = await miniflare.getR2Bucket('DATA')
    for (const [key, bytes] of Object.entries(files)) await bucket.put(key, new Uint8Array(bytes))
    return { miniflare, origin, bucket, close: () => miniflare.dispose() }
  } catch (error) {
    await miniflare.dispose()
    throw error
  }
}
