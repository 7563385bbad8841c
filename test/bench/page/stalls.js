const BEAT_MILLISECONDS = 5

/** Gives the function that stops watching, and tells the main thread's longest stall. */
export function watchStalls() {
  let last = performance.now()
  let longest = 0
  const beat = () => {
    const now = performance.now()
    longest = Math.max(longest, now - last - BEAT_MILLISECONDS)
    last = now
  }
  const timer = setInterval(beat, BEAT_MILLISECONDS)
  return () => {
    clearInterval(timer)
    beat()
    return longest
  }
}
