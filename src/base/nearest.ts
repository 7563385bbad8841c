/** Longer names are compared by their start, which bounds the work. */
const COMPARED_LENGTH = 100

/** The candidate that `name` most likely misspells, if one is close. */
export function nearestName(name: string, candidates: Iterable<string>): string | undefined {
  const wanted = simplify(name)
  let best: string | undefined
  let bestDistance = Math.max(1, Math.floor(wanted.length / 2.5)) + 1
  let containing: string | undefined
  for (const candidate of candidates) {
    const other = simplify(candidate)
    if (wanted.length > 2 && other.includes(wanted)) containing ??= candidate
    if (Math.abs(other.length - wanted.length) >= bestDistance) continue
    const distance = editDistance(wanted, other)
    if (distance < bestDistance && distance < Math.max(wanted.length, other.length)) {
      best = candidate
      bestDistance = distance
    }
  }
  return best ?? containing
}

function simplify(name: string): string {
  return name
    .slice(0, COMPARED_LENGTH)
    .toLowerCase()
    .replace(/[\s_-]/g, '')
}

/** Two swapped neighbours count as one edit. */
function editDistance(a: string, b: string): number {
  let older: number[] = []
  let previous = Array.from({ length: b.length + 1 }, (_, j) => j)
  for (let i = 1; i <= a.length; i++) {
    const row = [i]
    for (let j = 1; j <= b.length; j++) {
      row[j] = Math.min(previous[j] + 1, row[j - 1] + 1, previous[j - 1] + (a[i - 1] === b[j - 1] ? 0 : 1))
      if (i > 1 && j > 1 && a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1]) row[j] = Math.min(row[j], older[j - 2] + 1)
    }
    older = previous
    previous = row
  }
  return previous[b.length]
}
