const TICKS = 4
const MAX_TIMER = 2 ** 31 - 1
/** A tick that comes late shows a thread too busy to have read the host's answer, and counts for less. */
const LATE_TICK = 1 / 4

/** Calls `onIdle` once `progress` has stood still for `timeout` milliseconds. Returns the function that stops it. */
export function watchIdle(timeout: number, progress: () => number, onIdle: () => void): () => void {
  const interval = Math.min(MAX_TIMER, Math.ceil(timeout / TICKS))
  let last = progress()
  let lastAt = performance.now()
  let quiet = 0
  const timer = setInterval(() => {
    const [current, now] = [progress(), performance.now()]
    quiet = current === last ? quiet + (now - lastAt > 1.25 * interval + 5 ? LATE_TICK : 1) : 0
    last = current
    lastAt = now
    if (quiet >= TICKS) onIdle()
  }, interval)
  return () => clearInterval(timer)
}
