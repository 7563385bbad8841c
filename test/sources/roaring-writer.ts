import { crc32 } from 'node:zlib'

const words = (size: 2 | 4, values: number[]) =>
  Buffer.from((size === 2 ? Uint16Array.from(values) : Uint32Array.from(values)).buffer)

function groups(rows: number[], width: number): [number, number[]][] {
  const found = new Map<number, number[]>()
  for (const row of rows) {
    const key = Math.floor(row / width)
    if (!found.has(key)) found.set(key, [])
    found.get(key)?.push(row % width)
  }
  return [...found]
}

function container(values: number[], asRuns: boolean): Buffer {
  if (asRuns) {
    const runs: number[] = []
    for (const [at, value] of values.entries()) {
      if (values[at - 1] === value - 1) runs[runs.length - 1]++
      else runs.push(value, 0)
    }
    return words(2, [runs.length / 2, ...runs])
  }
  if (values.length <= 4096) return words(2, values)
  const bits = Buffer.alloc(8192)
  for (const value of values) bits[value >> 3] |= 1 << (value & 7)
  return bits
}

/** `rows` ascend. With `withRuns`, every other container holds runs. */
export function roaring32(rows: number[], withRuns = false): Buffer {
  const parts = groups(rows, 2 ** 16)
  const hasRuns = withRuns && parts.length > 0
  const bodies = parts.map(([, values], at) => container(values, hasRuns && at % 2 === 0))
  const head = Buffer.concat([
    hasRuns ? words(2, [12347, parts.length - 1]) : words(4, [12346, parts.length]),
    Buffer.alloc(hasRuns ? Math.ceil(parts.length / 8) : 0, 0x55),
    ...parts.map(([key, values]) => words(2, [key, values.length - 1])),
  ])
  const startOf = (at: number) => head.length + 4 * parts.length + Buffer.concat(bodies.slice(0, at)).length
  const offsets = hasRuns && parts.length < 4 ? [] : parts.map((_, at) => startOf(at))
  return Buffer.concat([head, words(4, offsets), ...bodies])
}

export function roaring64(rows: number[], withRuns = false): Buffer {
  const parts = groups(rows, 2 ** 32)
  const bitmaps = parts.flatMap(([key, values]) => [words(4, [key]), roaring32(values, withRuns)])
  return Buffer.concat([words(4, [parts.length, 0]), ...bitmaps])
}

/** A magic number and a bitmap. */
export function vectorOf(rows: number[], bits: 32 | 64 = 64): Buffer {
  const magic = Buffer.from(bits === 64 ? 'd1d33964' : '5e43f2d0', 'hex')
  return Buffer.concat([magic, bits === 64 ? roaring64(rows) : roaring32(rows)])
}

export function framed(data: Buffer): Buffer {
  return Buffer.concat([words(4, [data.length]).reverse(), data, words(4, [crc32(data)]).reverse()])
}
