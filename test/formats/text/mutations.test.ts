import fc from 'fast-check'
import { expect, test } from 'vitest'
import { ParquetFetchError } from '../../../src/base/errors.ts'
import { parseBlocks } from '../../../src/formats/text/blocks.ts'
import { format as csv } from '../../../src/formats/text/csv/read.ts'
import { format as log } from '../../../src/formats/text/httpd-log/read.ts'
import { format as ndjson } from '../../../src/formats/text/ndjson/read.ts'
import { TextSource } from '../../../src/formats/text/source.ts'
import { decodeText } from '../../../src/formats/text/text.ts'

const SAMPLES = [
  ['CSV', csv, 'Title\n\nid;name;price;at\n1;"a ""b""\nc";1.234,5;25.12.2024 10:00\n2;é;-0,5;01.02.2024 23:59:59\n'],
  ['a log', log, '::1 - ann [01/Jan/2024:00:00:00 +0100] "GET /a HTTP/1.1" 200 5 "-" "say \\"hi\\""\n'.repeat(2)],
  [
    'NDJSON',
    ndjson,
    '{"a":1,"b":["x\\n\\u00e9",null],"c":{"d":-1.5e3}}\n{"c":null,"a":22222222,"e":"2024-01-01","b":[]}\n',
  ],
  ['a JSON array', ndjson, '[{"a": true, "b": [{"c": "some longer text"}]},\n {"b": [], "a": false}]'],
]
const ONE_THREAD = { offload: { threads: 1 }, signal: new AbortController().signal }
const byte = fc.oneof(fc.nat(255), fc.constantFrom(...Buffer.from('";,\r\n\\ []{}:09')))
const edits = fc.array(fc.tuple(fc.nat(160), fc.nat(6), fc.array(byte, { maxLength: 3 })), {
  minLength: 1,
  maxLength: 4,
})

test.each(SAMPLES)('%s with damaged bytes gives whole batches or a coded error', async (_, format, text) => {
  let readToTheEnd = 0
  const property = fc.asyncProperty(edits, async (changes) => {
    const content = [...Buffer.from(text)]
    for (const [at, removed, added] of changes) content.splice(at, removed, ...added)
    async function* bytes() {
      yield Uint8Array.from(content)
    }
    try {
      const source = new TextSource(decodeText(bytes(), 'encoding'))
      const hints = { types: new Map(), expected: new Map(), isAlone: true, agree: (_, value) => value }
      const { fields, ...start } = await format.describe({ source, name: '', options: {}, ...hints })
      const reading = { ...start, format, wanted: [...fields.keys()] }
      for await (const { columns, length } of parseBlocks(source, reading, ONE_THREAD)) {
        expect(columns.map((column) => column.length)).toEqual(fields.map(() => length))
      }
      readToTheEnd++
    } catch (error) {
      if (!(error instanceof ParquetFetchError)) throw error
    }
  })
  await fc.assert(property, { seed: 4, numRuns: 1000 })
  expect(readToTheEnd).toBeGreaterThan(30)
})
