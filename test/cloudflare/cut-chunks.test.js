import { tableFromIPC } from 'apache-arrow'
import { expect, test } from 'vitest'
import { cutInsideRecords } from '../../src/cloudflare/cut-chunks.ts'
import { encode } from '../../src/export/encode.ts'
import { fieldOf, schemaOf } from '../arrow/tables.ts'
import { batchOf } from '../export/support.ts'

/** As RFC 4180 has it: quotes close, and every row has the header's cells. */
function parseCsv(bytes) {
  const text = bytes.toString()
  if (text.split('"').length % 2 === 0) throw new Error('open quote')
  const lines = text.replace(/\n$/, '').match(/(?<=^|\n)(?:"[^"]*"|[^"\n])*/g)
  const rows = lines.map((line) =>
    line.match(/(?<=^|,)(?:"[^"]*"|[^",])*/g).map((cell) => cell.replace(/^"(.+)"$/s, '$1')),
  )
  if (rows.some((row) => row.length !== rows[0].length)) throw new Error('short row')
  return rows
}

const PARSERS = {
  csv: parseCsv,
  ndjson: (bytes) =>
    bytes
      .toString()
      .trimEnd()
      .split('\n')
      .map((line) => JSON.parse(line)),
  // A stream without its end marker is accepted, so only a message that is cut off is an error.
  arrow: (bytes) =>
    tableFromIPC(bytes)
      .toArray()
      .map((row) => row.toJSON()),
}

const TABLES = [
  [
    [
      ['a', 'b'],
      ['1', '2'],
    ],
    [['c'], [null]],
    [[null], ['3']],
    [['x,"y"\n'], ['4']],
    [['z'], ['"']],
    [[null], [null]],
  ],
  [[['a', 'b']], [[null]], [['c', null]], [['d,e', null]], [['f']]],
]

test.each(Object.keys(PARSERS))('%s is invalid after every chunk but the last', async (format) => {
  for (const table of TABLES) {
    const fields = table[0].map((_, i) => fieldOf('string', `c${i}`))
    const whole = []
    async function* run() {
      const batches = table.map((columns) => batchOf(fields, columns))
      for await (const value of encode(schemaOf(...fields), batches, format, {})) {
        whole.push(value)
        yield { value }
      }
      yield { value: undefined }
    }
    const sent = []
    for await (const { value } of cutInsideRecords(run(), format)) if (value) sent.push(value)
    expect(sent.length).toBeGreaterThan(3)
    for (let count = 1; count < sent.length; count++) {
      expect(() => PARSERS[format](Buffer.concat(sent.slice(0, count)))).toThrow()
    }
    expect(PARSERS[format](Buffer.concat(sent))).toEqual(PARSERS[format](Buffer.concat(whole)))
  }
})
