/** Past this many, the thread that fetches cannot keep the workers busy. */
const MAX_DEFAULT_WORKERS = 4
const MAX_WORKERS = 32
/** In a browser, using the workers costs about as much as decoding so many bytes of pages. */
export const BROWSER_OVERHEAD = 8 * 2 ** 20

/** The size of a pool, from the `workers` option or else from the cores that are free. */
export function countWorkers(asked: number | undefined, cores: number): number {
  return Math.min(Math.ceil(asked ?? Math.min(MAX_DEFAULT_WORKERS, cores)), MAX_WORKERS)
}
