import { gzipSync } from 'node:zlib'
import { scan } from 'parquet-fetch'
import { afterAll, describe, expect, test } from 'vitest'
import { gunzip } from '../../../src/formats/text/gunzip.ts'
import { TextSource } from '../../../src/formats/text/source.ts'
import { decodeText } from '../../../src/formats/text/text.ts'
import { startLoopback } from '../../support/loopback.js'

const FORMATS = {
  csv: { header: 'bytes,status,url\n', line: (n) => `${n},${n % 10 ? 200 : 404},/page/${n}\n` },
  ndjson: { header: '', line: (n) => `{"bytes":${n},"status":${n % 10 ? 200 : 404},"url":"/page/${n}"}\n` },
  log: {
    header: '',
    line: (n) => `::1 - - [01/Jan/2024:00:00:00 +0000] "GET /page/${n} HTTP/1.1" ${n % 10 ? 200 : 404} ${n}\n`,
  },
}

const store = await startLoopback()
afterAll(() => store.close())

function serve(path, content) {
  store.put(path, Buffer.from(content))
  return store.url(path)
}

async function collect(iterable) {
  const items = []
  for await (const item of iterable) items.push(item)
  return items
}

async function* inChunks(bytes, size) {
  for (let at = 0; at < bytes.length; at += size) yield bytes.subarray(at, at + size)
}

describe.each(Object.entries(FORMATS))('the scan layer over %s files', (extension, { header, line }) => {
  const text = (from, to) => header + Array.from({ length: to - from }, (_, i) => line(from + i)).join('')
  const files = () => [
    serve(`a.${extension}`, text(0, 20_000)),
    serve(`empty.${extension}`, ''),
    serve(`b.${extension}.gz`, gzipSync(text(20_000, 25_000))),
  ]

  test('filters, projects, windows and bounds batches across plain and gzip files', async () => {
    const options = { columns: ['url', 'bytes'], where: { status: 404 }, offset: 1990, limit: 25, batchRows: 4 }
    const query = scan(files(), options)
    const expected = Array.from({ length: 25 }, (_, i) => 19_900 + 10 * i)
    expect(await query.toArray({ values: 'js' })).toEqual(expected.map((n) => ({ url: `/page/${n}`, bytes: n })))
    expect(Math.max(...(await collect(query)).map((batch) => batch.numRows))).toBe(4)
    expect(await query.count()).toBe(2500)
  })

  test('orders across files', async () => {
    const query = scan(files(), { columns: ['bytes'], orderBy: { column: 'bytes', direction: 'desc' }, limit: 2 })
    expect(await query.toArray()).toEqual([{ bytes: 24_999n }, { bytes: 24_998n }])
  })

  test('a limit stops the download', async () => {
    const body = Buffer.from(text(0, 1000).slice(header.length))
    const url = serve(`big.${extension}`, Buffer.concat([Buffer.from(header), Buffer.alloc(body.length * 600, body)]))
    store.clearLog()
    expect(await scan([url, url], { limit: 5 }).toArray()).toHaveLength(5)
    expect(store.bytesSent()).toBeLessThan(extension === 'ndjson' ? 8_000_000 : 2_000_000)
  })
})

test("a later CSV file takes the first one's types where its text fits them", async () => {
  const urls = [serve('1.csv', 'zip,price\n01234,1.5\n'), serve('2.csv', 'price;zip\n2;90210\n')]
  expect(await scan(urls).toArray()).toEqual([
    { zip: '01234', price: 1.5 },
    { zip: '90210', price: 2 },
  ])
})

describe('gzip', () => {
  const members = [gzipSync('one\n'), gzipSync(''), gzipSync('x'.repeat(600_000))]
  const unzip = async (bytes, size) => Buffer.concat(await collect(gunzip(inChunks(bytes, size)))).toString()

  test.each([1, members[0].length, 1e6])('joins members, in chunks of %i bytes', async (size) => {
    expect(await unzip(Buffer.concat([...members, Buffer.alloc(9)]), size)).toBe(`one\n${'x'.repeat(600_000)}`)
  })

  test('a cut, a wrong checksum or trailing rubbish is an error', async () => {
    const whole = Buffer.concat(members)
    const flipped = whole.map((byte, at) => (at === whole.length - 6 ? byte ^ 1 : byte))
    for (const bytes of [whole.subarray(0, -1), flipped, Buffer.concat([whole, Buffer.from('rubbish')])]) {
      await expect(unzip(bytes, 100)).rejects.toMatchObject({ code: 'INVALID_FILE' })
    }
  })
})

test.each([
  ['utf-8', (text) => Buffer.from(text)],
  ['utf-8', (text) => Buffer.from(`\ufeff${text}\x1a`)],
  ['utf-16le', (text) => Buffer.from(`\ufeff${text}`, 'utf16le')],
  ['windows-1252', (text) => Buffer.from(text.replace('€', '\x80'), 'latin1')],
])('text in %s does not depend on where chunks end', async (encoding, encode) => {
  const text = 'plain\r\n\r\n5 €\ncafé'
  for (const size of [1, 2, 3, 5, 100]) {
    const source = new TextSource(decodeText(inChunks(encode(text), size), 'encoding', encoding))
    const blocks = [await source.take(10, 10), await source.take(11, 10)]
    expect(blocks.map(({ bytes, isLast }) => [Buffer.from(bytes).toString(), isLast])).toEqual([
      [text.slice(0, 9), false],
      [text.slice(9), true],
    ])
  }
})

test.each(['csv', 'log', 'ndjson'])('a %s file that is not UTF-8 names its option', async (key) => {
  const { header, line } = FORMATS[key]
  const file = new File([Buffer.from(header + line(1).replace('page', '\xcc\xee'), 'latin1')], `a.${key}`)
  const error = await scan(file)
    .count()
    .catch((caught) => caught)
  expect(error).toMatchObject({ code: 'INVALID_FILE', message: expect.stringContaining(`${key}.encoding`) })
  expect(await scan(file, { [key]: { encoding: 'windows-1251' } }).toArray()).toMatchObject([{ url: '/Мо/1' }])
})
