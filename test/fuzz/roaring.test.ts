import { readRoaring32, readRoaring64 } from '../../src/sources/tables/roaring.ts'
import { roaring32, roaring64 } from '../sources/roaring-writer.ts'
import { fuzz } from './fuzz.ts'
import { mutate, overwrite } from './mutate.ts'

const sparse = [0, 1, 2, 70_000, 70_001, 140_000, 200_000, 300_000]
const dense = Array.from({ length: 5000 }, (_, row) => 65_536 + row + (row >> 6))
const samples = [sparse, [5, ...dense]].flatMap((rows) =>
  [false, true].flatMap((withRuns) => [
    { read: readRoaring32, bytes: roaring32(rows, withRuns) },
    { read: readRoaring64, bytes: roaring64([...rows, 2 ** 33], withRuns) },
  ]),
)

fuzz('Roaring bitmaps', 2000, (random) => {
  const { read, bytes } = random.pick(samples)
  read(random.below(2) ? mutate(random, bytes) : overwrite(random, bytes, 0, 40), 'memory://vector.bin')
})
