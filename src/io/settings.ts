import { ParquetFetchError } from '../base/errors.ts'
import { checkOptionNames } from '../base/known-options.ts'
import { IO_OPTIONS, type IoOptions } from '../base/options.ts'

const LEAST: Record<keyof IoOptions, number> = {
  mergeGap: 0,
  maxRequestBytes: 1,
  concurrency: 1,
  preadMaxSize: 0,
  retries: 0,
  idleTimeout: 1,
}

/** Later layers win, option by option. */
export function layerOptions(...layers: (IoOptions | undefined)[]): IoOptions {
  const options: IoOptions = {}
  for (const layer of layers) {
    // A `credentials` function may return a layer that nothing has checked yet.
    checkOptionNames('io', layer, IO_OPTIONS)
    for (const [name, value] of Object.entries(layer ?? {}) as [keyof IoOptions, unknown][]) {
      if (value === undefined) continue
      if (typeof value !== 'number' || !(value >= LEAST[name])) {
        const message = `io.${name} must be a number of at least ${LEAST[name]}, not ${String(value)}.`
        throw new ParquetFetchError('INVALID_QUERY', message)
      }
      options[name] = Math.floor(value)
    }
  }
  return options
}
