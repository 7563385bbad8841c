import { expect, test } from 'vitest'
import { pack, unpack } from '../../src/cloudflare/shards/packing.ts'

const dictionary = { length: 2, values: Uint8Array.of(1, 2, 3), offsets: Int32Array.of(0, 1, 3) }
const value = {
  columns: [
    { values: new BigInt64Array(1e5).fill(-5n).subarray(7, 10), dictionary },
    { values: Float64Array.of(Number.NaN, -0), validity: undefined, dictionary },
    { values: new Uint16Array(0) },
  ],
  others: [null, 5n, 'text', new Map([['a', 'b']])],
}

test.each([1, 5, 8, 1000])(
  'a value comes back from windows of %i bytes, without the buffers behind its views',
  async (size) => {
    const { packed, tape } = pack(value, 0)
    expect([packed.size, packed.bytes]).toEqual([55, undefined])
    const copy = await unpack(structuredClone(packed), async (start) => tape.read(start, size))
    expect(copy).toEqual(value)
    expect(copy.columns[0].dictionary).toBe(copy.columns[1].dictionary)
  },
)

test('few bytes come along', async () => {
  expect(await unpack(structuredClone(pack(value, 55).packed))).toEqual(value)
})
