const TICKS = 4
const MAX_TIMER = 2 ** 31 - 1

/**
 * Calls `onIdle` once `progress` has given the same value for `timeout` milliseconds. It counts ticks and reads no
 * clock, so a thread that was busy decoding does not blame the host. Returns the function that stops it.
 */
export function watchIdle(timeout: number, progress: () => number, onIdle: () => void): () => void {
  let last = progress()
  let quiet = 0
  const tick = (): void => {
    const current = progress()
    quiet = current === last ? quiet + 1 : 0
    last = current
    if (quiet >= TICKS) onIdle()
  }
  const timer = setInterval(tick, Math.min(MAX_TIMER, Math.ceil(timeout / TICKS)))
  return () => clearInterval(timer)
}
