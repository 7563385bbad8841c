import { deepStrictEqual } from 'node:assert'
import fc from 'fast-check'
import type { PageRun } from '../../src/formats/parquet/types.ts'
import { chunks, valuesOf } from '../formats/parquet/random-chunks.ts'
import { decoder, signal, wasmDecoder } from '../formats/parquet/whole-file.ts'
import { fuzz, type Random } from './fuzz.ts'
import { overwrite } from './mutate.ts'

const samples = fc.sample(chunks(150, ['UNCOMPRESSED', 'UNCOMPRESSED', 'SNAPPY', 'GZIP', 'ZSTD', 'ZSTD']), {
  seed: 1,
  numRuns: 120,
})

function damage(random: Random, original: PageRun): PageRun {
  const run = { ...original, pages: [...original.pages] }
  const at = random.below(run.pages.length)
  if (run.dictionary && random.below(4) === 0) run.dictionary = overwrite(random, run.dictionary)
  else run.pages[at] = overwrite(random, run.pages[at])
  return run
}

fuzz('damaged pages, which the decoders never read differently', 3000, async (random) => {
  const { run: original, rows, label } = random.pick(samples)
  const run = damage(random, original)
  const values = valuesOf(run, await decoder.decode(run, rows, signal))
  const reference = await wasmDecoder.decode(run, rows, signal).catch((error: Error) => error)
  if (!(reference instanceof Error)) deepStrictEqual(values, valuesOf(run, reference), label)
  else {
    // What parquet-wasm refuses may be read only if the damage has changed no value.
    const intact = valuesOf(run, await decoder.decode(original, rows, signal))
    deepStrictEqual(values, intact, `${label}: ${reference.message}`)
  }
})

fuzz('damaged prefixes', 5000, async (random) => {
  const { run: original, rows } = random.pick(samples)
  const run = damage(random, original)
  const last = random.below(run.pages.length)
  run.pages = [...run.pages.slice(0, last), run.pages[last].subarray(0, 1 + random.below(2 * run.pages[last].length))]
  run.dictionary = run.dictionary?.subarray(0, random.below(3 * run.dictionary.length))
  const start = random.below(rows)
  const end = start + 1 + random.below(rows - start)
  const { column, needs } = await decoder.decodeSpan(run, { start, end, endsRow: true }, signal)
  if (column) deepStrictEqual(valuesOf(run, [column]).length, end - start)
  else
    deepStrictEqual(
      [Number.isSafeInteger(needs.pages + needs.dictionary), needs.pages + needs.dictionary > 0],
      [true, true],
    )
})
