import { open, scan } from 'parquet-fetch'
import { describe, expect, test } from 'vitest'

const query = (content, options = {}) => scan(new Blob([content]), { format: 'csv', ...options })
const read = (content, options) => query(content, options).toArray()
const column = async (cells, options, delimiter = ',') => {
  const text = ['x', ...cells].map((cell, i) => `${i ? i : 'id'}${delimiter}${cell}\n`).join('')
  return (await read(text, options)).map((row) => row.x)
}
const failure = (code, message) => expect.objectContaining({ code, message: expect.stringMatching(message) })

describe('a file as people save it reads like the clean one', () => {
  const clean = 'id,name,price,day\n1,"Zoë, ""Z""\n€",1234.5,2024-03-04\n2,,-0.25,2024-12-25\n'
  const rows = [
    { id: 1n, name: 'Zoë, "Z"\n€', price: 1234.5, day: '2024-03-04' },
    { id: 2n, name: null, price: -0.25, day: '2024-12-25' },
  ]
  const lines = ['id,name,price,day', '1,"Zoë, ""Z""\n€",1234.5,2024-03-04', '2,,-0.25,2024-12-25']
  const dated = (first, second) => clean.replace('2024-03-04', first).replace('2024-12-25', second)
  const semicolons = 'id;name;price;day\n1;"Zoë, ""Z""\n€";1.234,5;04.03.2024\n2;;-0,25;25.12.2024\n'
  test.each(
    Object.entries({
      clean,
      'UTF-8 with a BOM': `\ufeff${clean}`,
      CRLF: lines.join('\r\n'),
      CR: lines.join('\r'),
      'mixed line ends': `${lines[0]}\r\n${lines[1]}\n${lines[2]}\r\n\x1a`,
      'semicolons and decimal commas': semicolons,
      'a sep= line': `sep=;\n${semicolons}`,
      tabs: semicolons.replaceAll(';', '\t'),
      'a title': `Sales, by day\n\n${clean}`,
      'a title padded with delimiters': `Sales,,,\nMade:,today,,\n,,,\n${clean}`,
      'a title with a comma': `Sales, Q1, 2024\n${clean}`,
      'a title with more commas than the table': `Sales, by day, by shop, in euros, net\n${clean}`,
      'a row of group names': `Item,,Sale,\n${clean}`,
      'blank rows': `\n${lines[0]}\n\n${lines[1]}\n  \n,,,\n${lines[2]}\n,,,\n\n`,
      'unused columns': lines.map((line) => `,${line},,`).join('\n'),
      'spaces after delimiters': clean.replace(/,(?! )/g, ', '),
      'every field quoted':
        '"id","name","price","day"\n"1","Zoë, ""Z""\n€","1,234.5","2024-03-04"\n"2","","-0.25","2024-12-25"',
      'day first': dated('04/03/2024', '25/12/2024'),
      'month first': dated('3/4/2024', '12/25/2024'),
      'year first': dated('2024/3/4', '2024/12/25'),
      'month names': dated('04-Mar-2024', '"December 25, 2024"'),
    }),
  )('%s', async (_, content) => {
    expect(await read(content)).toEqual(rows)
  })

  test.each([
    ['utf-16le', Buffer.from(`\ufeff${clean}`, 'utf16le')],
    ['utf-16be', Buffer.from(`\ufeff${clean}`, 'utf16le').swap16()],
    ['utf-16le', Buffer.from(clean, 'utf16le')],
    ['windows-1252', Buffer.from(clean.replace('€', '\x80'), 'latin1')],
  ])('%s, once it is named', async (encoding, content) => {
    await expect(read(content)).rejects.toEqual(failure('INVALID_FILE', /csv.encoding.*windows-1252.*utf-16le/))
    expect(await read(content, { csv: { encoding } })).toEqual(rows)
  })

  test('UTF-16 does not pass for UTF-8 or for a code page, though it has no byte that they forbid', async () => {
    for (const encoding of [undefined, 'windows-1252']) {
      const reading = read(Buffer.from('id,name\n1,a\n', 'utf16le'), { csv: { encoding } })
      await expect(reading).rejects.toEqual(failure('INVALID_FILE', /csv.encoding/))
    }
  })
})

describe('types', () => {
  test.each([
    ['007', '12'],
    ['+4930123', '+4930124'],
    ['12345678901234567890123', '1'],
    ['0.12345678901234567890123', '1'],
    ['03/04/2024', '05/06/2024'],
    ['2024-02-30', '2024-02-01'],
    ['2024-01-01T10:00:00Z', '2024-01-01T10:00:00'],
    ['1.5', 'n/a'],
  ])('%s beside %s stays text', async (...cells) => {
    expect(await column(cells)).toEqual(cells)
  })

  test.each([
    [['9007199254740993', '', '-5'], {}, [9007199254740993n, null, -5n]],
    [['1', '2.5e3', 'NaN', '-Infinity'], {}, [1, 2500, Number.NaN, -Infinity]],
    [['TRUE', 'false'], {}, [true, false]],
    [['""', '', 'a'], {}, ['', null, 'a']],
    [
      ['1969-12-31 23:59:59.5', '2024-01-31T10:00:00.25'],
      {},
      ['1969-12-31T23:59:59.500000', '2024-01-31T10:00:00.250000'],
    ],
    [['1/31/2024 1:05 PM'], {}, ['2024-01-31T13:05:00.000000']],
    [['2024-01-01T01:00:00.123456789+01:00'], {}, ['2024-01-01T00:00:00.123456789Z']],
    [['03/04/2024'], { csv: { dateOrder: 'dmy' } }, ['2024-04-03']],
    [['1', 'NA'], { csv: { nulls: ['NA'] } }, [1n, null]],
    [['"NA"', 'NA'], { csv: { nulls: ['NA'] } }, ['NA', null]],
    [['"5" nails', 'a'], { csv: { quote: '' } }, ['"5" nails', 'a']],
    [['007', '8.0'], { types: { x: 'int16' } }, [7, 8]],
    [['1.10', '2'], { types: { x: 'string' } }, ['1.10', '2']],
    [['12345678901234567.89'], { types: { x: 'decimal(20,2)' } }, ['12345678901234567.89']],
  ])('%j with %j', async (cells, options, values) => {
    expect(await column(cells, options)).toEqual(values)
  })

  test('1.234 between semicolons is text until something settles the decimal mark', async () => {
    expect(await column(['1.234'], {}, ';')).toEqual(['1.234'])
    expect(await column(['1.234'], { csv: { decimal: ',' } }, ';')).toEqual([1234n])
    expect(await read('a;b\n1.234;0,5\n')).toEqual([{ a: 1234n, b: 0.5 }])
    expect(await read('a;b\n1.234;0.5\n')).toEqual([{ a: 1.234, b: 0.5 }])
  })

  test('a value past the sample that does not fit names its line, its column and the remedy', async () => {
    const text = `id,note\n1,"two\nlines"\n${'2,plain\n'.repeat(50_000)}2.5,late\n`
    await expect(read(text)).rejects.toEqual(
      failure('SCHEMA_MISMATCH', /Line 50004, column "id": "2.5".*types.*float64/),
    )
    expect(await query(text, { types: { id: 'float64' } }).count()).toBe(50_002)
  })

  test('whole numbers or days in one file join fractions or times in the next', async () => {
    const files = ['n,at\n1,2024-01-01\n', 'n,at\n1.5,2024-01-02 09:30\n'].map((text) => new File([text], 'a.csv'))
    await expect(scan(files).toArray()).rejects.toEqual(failure('SCHEMA_MISMATCH', /Set `unionByName/))
    expect(await scan(files, { unionByName: true }).toArray()).toEqual([
      { n: 1, at: '2024-01-01T00:00:00.000000' },
      { n: 1.5, at: '2024-01-02T09:30:00.000000' },
    ])
    const long = new File(['n\n9007199254740993\n'], 'b.csv')
    await expect(scan([long, ...files], { unionByName: true }).toArray()).rejects.toEqual(
      failure('SCHEMA_MISMATCH', /9007199254740993/),
    )
  })

  test('a date in doubt in a later file names the option that settles it', async () => {
    const files = ['day\n25/12/2024\n', 'day\n03/04/2025\n'].map((text) => new File([text], 'a.csv'))
    await expect(scan(files).toArray()).rejects.toEqual(failure('SCHEMA_MISMATCH', /dateOrder/))
  })

  test.each([
    ['dateOrder', 'x\n25/12/2024\n03/04/2024\n', 'x\n12/25/2024\n03/04/2024\n'],
    ['dateOrder', 'x\n03.04.2024 10:00\n', 'x\n12.25.2024 10:00\n03.04.2024 10:00\n'],
    ['dateOrder', 'x\n2024-01-01\n', 'x\n25/12/2024\n03/04/2024\n', 'x\n12/25/2024\n03/04/2024\n'],
    ['decimal', 'x,y\n1.234,a\n', 'x;y\n0,5;a\n1.234;a\n'],
    ['decimal', 'x;y\n0,5;a\n1,234;a\n', 'x;y\n0.5;a\n1,234;a\n'],
    ['decimal', 'x;y\n1.234;0,5\n', 'x,y\n1.234,0.5\n'],
  ])('one text is never two values in one scan: %s, %j', async (option, ...texts) => {
    const files = texts.map((text) => new File([text], 'a.csv'))
    const refusal = failure('SCHEMA_MISMATCH', new RegExp(`another file.*csv.${option}`))
    await expect(scan(files, { unionByName: true }).toArray()).rejects.toEqual(refusal)
    await expect((await open(files, { unionByName: true })).scan().toArray()).rejects.toEqual(refusal)
  })

  test('files of different countries are read together where no text has two meanings', async () => {
    const files = ['x,day\n1.5,12/25/2024\n', 'x;day\n1.234,5;25.12.2024\n'].map((text) => new File([text], 'a.csv'))
    expect(await scan(files).toArray()).toEqual([1.5, 1234.5].map((x) => ({ x, day: '2024-12-25' })))
  })

  test('a column that is not asked for is not converted', async () => {
    expect(await read('a,b\n1,x\n', { types: { b: 'int8' }, columns: ['a'] })).toEqual([{ a: 1n }])
  })

  test('a declared date in doubt names the option that settles it', async () => {
    await expect(column(['03/04/2024'], { types: { x: 'date' } })).rejects.toEqual(
      failure('SCHEMA_MISMATCH', /dateOrder/),
    )
  })
})

test.each([
  ['a,a,,__proto__\n1,2,3,4', {}, ['a', 'a_1', 'column3', '__proto__'], 1],
  ['1,2\n3,4', { header: false }, ['column1', 'column2'], 2],
  ['2020,2021\n3,4', { header: true }, ['2020', '2021'], 1],
  ['x,y\n"odd\na,b\n1,2', { skipLines: 2 }, ['a', 'b'], 1],
  ['a::b\n1::2', { delimiter: '::' }, ['a', 'b'], 1],
  ['tags\na|b\nc|d\ne|f\n', {}, ['tags'], 3],
  ['Sales\nid;name\n1;a\n2;b\n', {}, ['id', 'name'], 2],
  ['Report, 2024\nid,sum\n1,2\n2,3\n', {}, ['id', 'sum'], 2],
  ['Made:,today\n\nid,city\n1,Oslo\n', {}, ['id', 'city'], 1],
  ['Customers\nname,city\nAnn,Oslo\nBob,Rome\n', {}, ['name', 'city'], 2],
  ['Sales\nland,2020,2021\nDE,1,2\nFR,3,4\n', {}, ['land', '2020', '2021'], 2],
  ['Report,,\nid,city,note\n1,,\n2,,\n3,,\n', {}, ['id', 'city', 'note'], 3],
  ['code\n\nA1\n12\n', {}, ['code'], 3],
  ['name,sum\n\nAnn,NA\nBob,1\n', {}, ['name', 'sum'], 2],
  ['id,sum\n1,2\n\nid,sum\n3,4\n', {}, ['id', 'sum'], 3],
  ['a,,,\n1,x,y,z\n2,p,q,r\n3,s,t,u\n', {}, ['a', 'column2', 'column3', 'column4'], 3],
  ['a,b\n1,2\nNA,NA\n,\n', { nulls: ['NA'] }, ['a', 'b'], 2],
  ['a,b\n', {}, ['a', 'b'], 0],
  ['a\n1\n\n2\n', {}, ['a'], 3],
  ['a,b\n,\n\n1,2\n', { keepEmptyRows: true }, ['a', 'b'], 2],
])('finds the table in %j', async (text, csv, names, count) => {
  const table = await query(text, { csv }).toTable()
  expect([table.schema.names, table.numRows]).toEqual([names, count])
})

test.each([
  ['a,b\n1,2\n3,4,5\n', 'INVALID_FILE', /Line 3 has 3 fields, but line 1 has 2/],
  ['a,b\nx,y\np,q,r,s\n', 'INVALID_FILE', /Line 3 has 4 fields/],
  ['a,b\n1,x,y,z\n2,p,q,r\n3,s,t,u\n', 'INVALID_FILE', /Line 2 has 4 fields/],
  ['a,b\nw,x,y,z\no,p,q,r\nv,s,t,u\n', 'INVALID_FILE', /Line 2 has 4 fields/],
  ['a,b\n"1\n",2\n3\n', 'INVALID_FILE', /Line 4 has 1 field,/],
  ['a,b\n1,2\n3,"open\n4,5\n', 'INVALID_FILE', /Line 3 has a quoted field/],
  ['a,b\n1,"x"y\n2,"z"\n', 'INVALID_FILE', /Line 2 has a quoted field/],
  ['1,2\n3,4\n', 'INVALID_FILE', /csv.header/],
  ['<!DOCTYPE html>\n<p>Sign in', 'INVALID_FILE', /web page/],
  ['PK\x03\x04', 'INVALID_FILE', /Excel/],
  [Buffer.concat([Buffer.from('a\né\n'), Buffer.from('é\n', 'latin1')]), 'INVALID_FILE', /csv.encoding/],
])('refuses bad file %#', async (text, code, message) => {
  await expect(read(text)).rejects.toEqual(failure(code, message))
})

test.each([{ delimeter: ';' }, { encoding: 'klingon' }, { skipLines: -1 }])('refuses the options %j', async (csv) => {
  await expect(read('a\n1', { csv })).rejects.toEqual(failure('INVALID_QUERY', `csv.${Object.keys(csv)}`))
})

test('an export with a row of only nulls reads back whole with keepEmptyRows', async () => {
  const text = 'a,b\n1,x\n,\n2,y\n'
  const exported = await query(text, { csv: { keepEmptyRows: true } }).toResponse('csv')
  expect(await exported.text()).toBe(text)
})

test.each([
  ['utf8', 'é'],
  ['utf8', '\ufeffx\ufffd'],
  ['latin1', 'é'],
])('the first character past ASCII may come late, in %s', async (encoding, name) => {
  const rows = await read(Buffer.from(`id,name\n${'1,plain\n'.repeat(50_000)}2,${name}\n`, encoding), {
    offset: 50_000,
    csv: { encoding },
  })
  expect(rows).toEqual([{ id: 2n, name }])
})

test.each(['2023-02-29', '2024-13-01', '2024-00-10'])('%s is no date', async (text) => {
  expect(await column(['1969-12-31', '2024-02-29'], { types: { x: 'date' } })).toEqual(['1969-12-31', '2024-02-29'])
  await expect(column([text], { types: { x: 'date' } })).rejects.toEqual(failure('SCHEMA_MISMATCH', text))
})

test('a row may be a few megabytes long, and no longer', async () => {
  const text = (length) => `a,b\n1,x\n2,"${'y'.repeat(length)}"\n3,z\n`
  expect((await read(text(3e6))).map((row) => row.b.length)).toEqual([1, 3e6, 1])
  await expect(read(text(9e6))).rejects.toEqual(failure('LIMIT_EXCEEDED', /Line 3/))
})

test.each([{}, { quote: 'þ', delimiter: '§§' }])(
  'rows with quoted line breaks may straddle blocks: %j',
  async (csv) => {
    const { quote = '"', delimiter = ',' } = csv
    const note = (n) => `${'é\n'.repeat(n % 40)}${quote}${delimiter}${n}`
    const lines = Array.from(
      { length: 12_000 },
      (_, n) => n + delimiter + quote + note(n).replace(quote, quote + quote) + quote,
    )
    const rows = await read(`id${delimiter}note\n${lines.join('\n')}`, { csv })
    expect(rows.length).toBe(lines.length)
    expect(rows.filter((row, n) => row.id !== BigInt(n) || row.note !== note(n))).toEqual([])
  },
)

test('the CSV export reads back', async () => {
  const text = [
    'id,text,ratio,flag,day,at,clock',
    '-9223372036854775808,"",1e21,true,0001-01-01,2024-01-01T00:00:00.000000001Z,23:59:59.5',
    '2,,NaN,,,,',
    '3," a;""b""\r\n",0.30000000000000004,false,2024-02-29,1969-12-31T23:59:59Z,00:00:00',
  ].join('\n')
  const exported = await new Response(query(text).toStream('csv')).text()
  const rows = await read(exported)
  expect(rows).toEqual(await read(text))
  expect(rows.map((row) => row.text)).toEqual(['', null, ' a;"b"\r\n'])
  expect((await query(exported).schema()).toString()).toBe((await query(text).schema()).toString())
})
