// The decoder hides what the kernel declines, so only a direct call shows that it does its work.
import { deepStrictEqual, ok } from 'node:assert'
import kernelText from 'virtual:kernel'
import { expect, test } from 'vitest'
import { COPY_SLACK } from '../../src/formats/parquet/decode/codecs/codec.ts'
import { snappy } from '../../src/formats/parquet/decode/codecs/snappy.ts'
import { zstd } from '../../src/formats/parquet/decode/codecs/zstd/zstd.ts'
import { HybridReader } from '../../src/formats/parquet/decode/light/bit-packing.ts'
import { Kernel } from '../../src/formats/parquet/decode/light/kernel.ts'
import { Section } from '../../src/formats/parquet/decode/light/page-body.ts'
import { allPages, openPages } from '../../src/formats/parquet/decode/pages.ts'
import { join, packed, varints } from '../formats/parquet/craft.ts'
import { writtenByDuckDb } from '../formats/parquet/duckdb.ts'
import { firstRun } from '../formats/parquet/whole-file.ts'
import { fuzz, parsed, type Random } from './fuzz.ts'
import { overwrite } from './mutate.ts'

const kernel = new Kernel(new WebAssembly.Instance(new WebAssembly.Module(Buffer.from(kernelText, 'base64'))))

async function streamsOf(rows: number) {
  const select = `SELECT repeat(md5(i::TEXT)[:i % 17], i % 30) || md5((i % 300)::TEXT) AS text, hash(i) AS noise,
    repeat('=', 60) AS run, i * i % 1001 AS small, i::DOUBLE / 7 AS share FROM range(${rows}) t(i)`
  const streams = []
  for (const compression of ['snappy', 'zstd, COMPRESSION_LEVEL -5', 'zstd', 'zstd, COMPRESSION_LEVEL 14']) {
    const file = await writtenByDuckDb(select, `, DICTIONARY_SIZE_LIMIT 1, COMPRESSION ${compression}`)
    const codec = compression === 'snappy' ? snappy : zstd
    for (const page of [0, 1, 2, 3, 4].flatMap((leaf) => allPages(openPages(firstRun(file, leaf))))) {
      streams.push({ codec, input: page.body, size: page.uncompressedBytes })
    }
  }
  return streams
}

const [tiny, small, large] = await Promise.all([5, 150, 20_000].map(streamsOf))

/** Whether the kernel took the stream. If it did, the TypeScript codec must give the same. */
function decompressBoth({ codec, input, size }: (typeof small)[number]): boolean {
  const output = Buffer.alloc(size)
  if (!kernel.decompress(codec.routine ?? 'zstd', input, output)) return false
  const expected = new Uint8Array(size + COPY_SLACK)
  deepStrictEqual(codec.decompress(input, expected, size, size), { written: size, read: input.length, ended: true })
  ok(output.equals(expected.subarray(0, size)))
  return true
}

test('the kernel takes sound streams', () => {
  const streams = [...tiny, ...small, ...large]
  expect(streams.map(decompressBoth)).toEqual(streams.map(() => true))
})

fuzz('streams in the kernel', 6000, (random) => {
  const stream = random.pick(random.below(200) === 0 ? large : random.pick([tiny, small]))
  const input = overwrite(random, stream.input, 0, Math.min(stream.input.length, random.pick([80, Infinity])))
  parsed(decompressBoth({ ...stream, input }) || undefined)
})

fuzz('starts of Snappy streams in the kernel', 3000, (random) => {
  const { input: whole, size } = random.pick(small.filter(({ codec }) => codec === snappy))
  const cut = whole.subarray(0, 1 + random.below(whole.length))
  const input = random.below(2) === 0 ? cut : overwrite(random, cut)
  const wanted = 1 + random.below(size)
  const outcomeOf = (usesKernel: boolean) => {
    const output = new Uint8Array(size + COPY_SLACK)
    const from = usesKernel ? kernel.startSnappy(input, output.subarray(0, wanted)) : undefined
    if (from) parsed(from.written || undefined)
    try {
      const progress = snappy.decompress(input, output, size, wanted, from)
      return { ...progress, bytes: output.subarray(0, progress.written) }
    } catch (error) {
      return String(error)
    }
  }
  deepStrictEqual(outcomeOf(true), outcomeOf(false))
})

function randomKeys(random: Random, width: number, entries: number): { bytes: Uint8Array; count: number } {
  let count = 0
  const runs = Array.from({ length: 1 + random.below(5) }, () => {
    const isPacked = random.below(2) === 0
    const length = (1 + random.below(5)) * (isPacked ? 8 : 3)
    count += length
    if (isPacked)
      return packed(
        Array.from({ length }, () => random.below(entries)),
        width,
      )
    const key = random.below(entries)
    return [...varints(2 * length), ...[key, key >> 8, key >> 16].slice(0, Math.ceil(width / 8))]
  })
  return { bytes: join(...runs), count }
}

const words = Int32Array.from({ length: 2 ** 18 }, (_, i) => Math.imul(i + 1, 0x9e3779b1))

fuzz('keys in the kernel', 3000, (random) => {
  const [width, step] = [random.below(25), 1 + random.below(2)]
  const entries = 1 + random.below(2 ** Math.min(width, random.pick([3, 9, 17])))
  const keys = randomKeys(random, width, entries)
  const isSound = random.below(2) === 0
  const bytes = isSound ? keys.bytes : overwrite(random, keys.bytes)
  const skip = random.below(keys.count)
  const count = 1 + random.below(keys.count - skip)
  const output = new Int32Array(count * step)
  const dictionary = new Uint8Array(words.buffer, 0, 4 * step * entries)
  const taken = kernel.gather(bytes, width, skip, dictionary, 4 * step, new Uint8Array(output.buffer))
  ok(taken || !isSound)
  parsed(taken || undefined)

  const reader = new HybridReader(new Section(bytes), width)
  const expected = new Int32Array(count)
  reader.skip(skip)
  ok(reader.read(expected, 0, count) < entries)
  deepStrictEqual(
    [...output],
    [...expected].flatMap((key) => [...words.subarray(key * step, (key + 1) * step)]),
  )
})
