import type { Random } from './fuzz.ts'

const EDGE_BYTES = [0, 1, 2, 0x0f, 0x10, 0x15, 0x19, 0x1c, 0x7f, 0x80, 0xfc, 0xfe, 0xff]
const HUGE_VARINTS = [
  [0xfe, 0xff, 0x7f],
  [0xfe, 0xff, 0xff, 0xff, 0x0f],
  [0xff, 0xff, 0xff, 0xff, 0x0f],
  [0xfe, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0x01],
]
const FRAGMENTS = [
  ...'()[]{}\'"`\\,;%_.-+:/ \t\r\n\0\ufeffé😀\ud800',
  ...['NOT ', ' AND ', ' OR ', ' IN (', ' LIKE ', 'NULL', '1e999', '-0', '9'.repeat(40), '__proto__', '\\x'],
]

/** Changes a few bytes of a copy, and keeps its length, so that offsets elsewhere still point where they did. */
export function overwrite(random: Random, bytes: Uint8Array, start = 0, end = bytes.length): Uint8Array {
  const copy = new Uint8Array(bytes)
  for (let left = 1 + random.below(3); left > 0; left--) {
    const at = start + random.below(end - start)
    const kind = random.below(8)
    if (kind < 3) copy[at] ^= 1 << random.below(8)
    else if (kind < 5) copy[at] += random.pick([-2, -1, 1, 2])
    else if (kind < 7) copy[at] = random.pick(EDGE_BYTES)
    else copy.set(random.pick(HUGE_VARINTS).slice(0, end - at), at)
  }
  return copy
}

/** May also insert, repeat, drop and cut off. */
export function mutate(random: Random, bytes: Uint8Array): Uint8Array {
  const at = random.below(bytes.length)
  const splice = (drop: number, insert: ArrayLike<number>) =>
    new Uint8Array(Buffer.concat([bytes.subarray(0, at), Uint8Array.from(insert), bytes.subarray(at + drop)]))
  const kind = random.below(10)
  if (kind === 0) return bytes.slice(0, at)
  if (kind === 1) return splice(1 + random.below(8), [])
  if (kind === 2) return splice(0, bytes.subarray(at, at + random.below(40)))
  return kind === 3 ? splice(1, random.pick(HUGE_VARINTS)) : overwrite(random, bytes)
}

export function mutateText(random: Random, original: string): string {
  let text = original
  for (let left = 1 + random.below(3); left > 0; left--) {
    const at = random.below(text.length + 1)
    const from = random.below(text.length)
    const piece = random.pick(['', random.pick(FRAGMENTS), text.slice(from, from + random.below(12))])
    const repeats = random.below(20) === 0 ? 2000 : 1
    text = text.slice(0, at) + piece.repeat(repeats) + text.slice(at + random.below(3))
  }
  return text
}
