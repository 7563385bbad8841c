import { stat } from 'node:fs/promises'
import { join } from 'node:path'
import type { Connect, Plugin } from 'vite'

/**
 * Vite's file server answers `Range: bytes=-N` with the file's start, not its end. The library notices and asks again,
 * which would put a request in every waterfall that an object store does not need.
 */
export function suffixRanges(): Plugin {
  return {
    name: 'suffix-ranges',
    configureServer: ({ middlewares, config }) => void middlewares.use(bounded(config.publicDir, config.base)),
    configurePreviewServer: ({ middlewares, config }) =>
      void middlewares.use(bounded(config.build.outDir, config.base)),
  }
}

function bounded(folder: string, base: string): Connect.NextHandleFunction {
  return async (request, _response, next) => {
    const length = /^bytes=-(\d+)$/.exec(request.headers.range ?? '')?.[1]
    const path = request.url ?? ''
    const at = base.startsWith('/') ? base.length : 1
    // Only the plain names that the samples have, so that no path leads out of the folder.
    if (length !== undefined && /^samples(\/\w[\w=.-]*)+$/.test(path.slice(at))) {
      const file = await stat(join(folder, path.slice(at))).catch(() => undefined)
      if (file) request.headers.range = `bytes=${Math.max(0, file.size - Number(length))}-`
    }
    next()
  }
}
