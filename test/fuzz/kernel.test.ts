// The kernel's two builds, WebAssembly and JavaScript, against each other and against other implementations.
import { deepStrictEqual, ok } from 'node:assert'
import { isUtf8 } from 'node:buffer'
import fullKernel from 'virtual:kernel-full'
import instantiateScript from 'virtual:kernel-full-script'
import { decompress as unzstd } from 'fzstd'
import { snappyUncompress } from 'hyparquet'
import { expect, test } from 'vitest'
import { Kernel } from '../../src/base/kernel.ts'
import { CodecError } from '../../src/formats/codecs/codec.ts'
import { decompressLz4Frame } from '../../src/formats/codecs/lz4.ts'
import { snappy } from '../../src/formats/codecs/snappy.ts'
import { zstd } from '../../src/formats/codecs/zstd.ts'
import { PageFault } from '../../src/formats/parquet/decode/failure.ts'
import { HybridReader } from '../../src/formats/parquet/decode/light/hybrid.ts'
import { Section } from '../../src/formats/parquet/decode/light/page-body.ts'
import { checkUtf8 } from '../../src/formats/parquet/decode/light/utf8.ts'
import { allPages, openPages } from '../../src/formats/parquet/decode/pages.ts'
import { int32s, join, utf8, varints } from '../formats/parquet/craft.ts'
import { writtenByDuckDb } from '../formats/parquet/duckdb.ts'
import { firstRun } from '../formats/parquet/whole-file.ts'
import { fuzz, parsed, type Random } from './fuzz.ts'
import { overwrite } from './mutate.ts'

const module = new WebAssembly.Module(Buffer.from(fullKernel, 'base64'))
const kernels = [new Kernel(() => new WebAssembly.Instance(module).exports), new Kernel(instantiateScript)]

/** What both builds give, or undefined if both call the input damaged. */
function runBoth<T>(job: (kernel: Kernel) => T): T | undefined {
  const [wasm, script] = kernels.map((kernel) => {
    try {
      return job(kernel)
    } catch (error) {
      if (error instanceof CodecError || error instanceof PageFault) return undefined
      throw error
    }
  })
  deepStrictEqual(script, wasm)
  return wasm
}

async function writeStreams(rows: number, compressions: string[]) {
  const select = `SELECT repeat(md5(i::TEXT)[:i % 17], i % 30) || md5((i % 300)::TEXT) AS text, hash(i) AS noise,
    repeat('=', 60) AS run, i * i % 1001 AS small, i::DOUBLE / 7 AS share FROM range(${rows}) t(i)`
  const streams = []
  for (const compression of compressions) {
    const file = await writtenByDuckDb(select, `, DICTIONARY_SIZE_LIMIT 1, COMPRESSION ${compression}`)
    for (const page of [0, 1, 2, 3, 4].flatMap((leaf) => allPages(openPages(firstRun(file, leaf))))) {
      streams.push({ codec: compression === 'snappy' ? snappy : zstd, input: page.body, size: page.uncompressedBytes })
    }
  }
  return streams
}

const compressions = ['snappy', 'zstd, COMPRESSION_LEVEL -5', 'zstd', 'zstd, COMPRESSION_LEVEL 14']
const [tiny, small, large] = await Promise.all([5, 150, 8000].map((rows) => writeStreams(rows, compressions)))
type Stream = (typeof small)[number]

function decompress({ codec, input, size }: Stream, wanted = size) {
  return runBoth((kernel) => {
    const heap = kernel.takeHeap('page', wanted + codec.blockBytes)
    const { written, ended } = codec.decompress(input, heap, heap.room, size, wanted)
    return { bytes: heap.room.slice(0, written), isWhole: ended && written === size }
  })
}

function decompressByLibrary({ codec, input, size }: Stream): Uint8Array {
  const output = new Uint8Array(size)
  if (codec === snappy) snappyUncompress(input, output)
  return codec === snappy ? output : unzstd(input)
}

test('sound streams give what other libraries give', () => {
  for (const stream of [...tiny, ...small, ...large]) {
    deepStrictEqual(decompress(stream), { bytes: decompressByLibrary(stream), isWhole: true })
  }
})

fuzz('damaged streams in the kernel', 3000, (random) => {
  const stream = random.pick(random.below(200) === 0 ? large : random.pick([tiny, small]))
  const input = overwrite(random, stream.input, 0, Math.min(stream.input.length, random.pick([80, Infinity])))
  parsed(decompress({ ...stream, input })?.isWhole || undefined)
})

fuzz('starts of streams in the kernel', 1000, (random) => {
  const stream = random.pick(small)
  const input = stream.input.subarray(0, 1 + random.below(2 * stream.input.length))
  const wanted = 1 + random.below(stream.size)
  const bytes = decompress({ ...stream, input }, wanted)?.bytes
  ok(bytes && (bytes.length >= wanted || input.length < stream.input.length))
  deepStrictEqual(bytes, decompressByLibrary(stream).slice(0, bytes.length))
})

// DuckDB writes bare LZ4 blocks. Each gets a frame's header and end here, and a stored block before it.
const [lz4Blocks, plainPages] = await Promise.all(['lz4_raw', 'uncompressed'].map((name) => writeStreams(150, [name])))
const lz4Frames = lz4Blocks.map(({ input }, at) => ({
  frame: join(
    int32s(0x184d2204),
    [0x60, 0x70, 0x73],
    int32s(2 | (1 << 31)),
    [7, 8],
    int32s(input.length),
    input,
    int32s(0),
  ),
  content: join([7, 8], plainPages[at].input),
}))

test('an LZ4 frame gives its content, and only at its stated size', () => {
  for (const { frame, content } of lz4Frames) {
    const read = (size: number) => runBoth((kernel) => decompressLz4Frame(kernel, frame, size))
    expect([-1, 0, 1].map((more) => read(content.length + more))).toEqual([undefined, content, undefined])
  }
})

fuzz('damaged LZ4 frames', 1000, (random) => {
  const { frame, content } = random.pick(lz4Frames)
  const input = overwrite(random, frame).subarray(0, random.below(4 * frame.length))
  parsed(runBoth((kernel) => decompressLz4Frame(kernel, input, content.length)))
})

function randomRuns(random: Random, width: number): { bytes: Uint8Array; values: number[] } {
  const values: number[] = []
  const runs = Array.from({ length: 1 + random.below(5) }, () => {
    const isPacked = random.below(2) === 0
    const groups = 1 + random.below(5)
    const stored = Array.from({ length: isPacked ? 8 * groups : 1 }, () => random.below(2 ** width))
    values.push(...(isPacked ? stored : Array(3 * groups).fill(stored[0])))
    const bits = stored.reduceRight((all, value) => (all << BigInt(width)) | BigInt(value), 0n)
    const length = Math.ceil((stored.length * width) / 8)
    const body = Array.from({ length }, (_, at) => Number((bits >> BigInt(8 * at)) & 255n))
    return [...varints(isPacked ? 2 * groups + 1 : 6 * groups), ...body]
  })
  return { bytes: join(...runs), values }
}

fuzz('runs of any width, read in two steps', 3000, (random) => {
  const width = random.below(33)
  const { bytes: sound, values } = randomRuns(random, width)
  const bytes = random.below(2) === 0 ? sound : overwrite(random, sound)
  const [start, middle, end] = [0, 1, 2].map(() => random.below(values.length + 1)).sort((a, b) => a - b)
  const read = runBoth((kernel) => {
    const heap = kernel.takeHeap('page', bytes.length)
    heap.room.set(bytes)
    const reader = new HybridReader(new Section(heap.room.subarray(0, bytes.length), heap), width, start)
    return [middle - start, end - middle].filter(Boolean).flatMap((count) => {
      const batch = [...new Uint32Array(reader.read(count))]
      deepStrictEqual([reader.lowest, reader.highest], [Math.min(...batch), Math.max(...batch)])
      return batch
    })
  })
  if (bytes === sound) deepStrictEqual(read, values.slice(start, end))
  parsed(read)
})

fuzz('UTF-8, as Node judges it', 4000, (random) => {
  const pieces = ['a'.repeat(40), 'b', '\u0080', '\u07ff', '\u0800', '\ud7ff', '\uffff', '\u{10000}', '\u{10ffff}']
  const values = utf8(Array.from({ length: 1 + random.below(5) }, () => random.pick(pieces)).join(''))
  values[random.below(values.length)] += random.pick([0, 1, -1, 16, -16, 128])
  const column = { length: 1, values, offsets: Int32Array.of(0, values.length) }
  deepStrictEqual(runBoth((kernel) => checkUtf8(column, kernel) ?? true) ?? false, isUtf8(values))
})
