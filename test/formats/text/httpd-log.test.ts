import { scan } from 'parquet-fetch'
import { expect, test } from 'vitest'

const read = (text, log) => scan(new Blob([text]), { format: 'httpd-log', log }).toArray()
const COMMON = '203.0.113.9 - ann lee [31/Dec/2023:23:30:00 -0130] "GET /a?b=1 HTTP/1.1" 200 512'
const COMMON_ROW = {
  host: '203.0.113.9',
  ident: null,
  user: 'ann lee',
  time: '2024-01-01T01:00:00.000Z',
  request: 'GET /a?b=1 HTTP/1.1',
  method: 'GET',
  url: '/a?b=1',
  protocol: 'HTTP/1.1',
  status: 200,
  bytes: 512n,
}

test('tells Common from Combined', async () => {
  expect(await read(`\ufeff${COMMON}\r\n\r\n${COMMON}`)).toEqual([COMMON_ROW, COMMON_ROW])
  expect(await read(`${COMMON} "-" "say \\"hi\\" \\\\"\n`)).toEqual([
    { ...COMMON_ROW, referer: null, user_agent: 'say "hi" \\' },
  ])
})

test('does not take a virtual host for the client', async () => {
  expect(await read(`a.test:443 ${COMMON.replace('ann lee', '-')} "-" "curl"`)).toEqual([
    { ...COMMON_ROW, server: 'a.test', port: 443, user: null, referer: null, user_agent: 'curl' },
  ])
})

test('keeps a request line that is not HTTP', async () => {
  const [row] = await read('::1 - - [01/Jan/2024:00:00:00 +0000] "\\x16\\x03\\x01" 400 -')
  expect(row).toMatchObject({ request: '\\x16\\x03\\x01', method: null, url: null, status: 400, bytes: null })
})

test('follows a LogFormat string', async () => {
  const format = '%v:%p %{%F %T}t %m %U%q %>s %D%% \\"%{X-Request-Id}i\\"'
  const text = 'a.test:443 2024-01-01 10:00:00 GET /p?x=1 200 15% "r1"\na.test:80 2024-01-01 10:00:01 PUT /q 500 7% "-"'
  expect((await read(text, { format })).map(Object.values)).toEqual([
    ['a.test', 443, '2024-01-01 10:00:00', 'GET', '/p', '?x=1', 200, 15n, 'r1'],
    ['a.test', 80, '2024-01-01 10:00:01', 'PUT', '/q', '', 500, 7n, null],
  ])
})

test.each([COMMON.slice(0, -8), COMMON.replace('31/Dec', '31/Nov'), COMMON.replace('200', 'OK'), `${COMMON} more`])(
  'a line that does not fit is an error with its number: %s',
  async (line) => {
    const error = await read(`${COMMON}\n\n${line}\n`).catch((caught) => caught)
    expect(error).toMatchObject({ code: 'INVALID_FILE', message: expect.stringMatching(/Line 3 .*log\.format/) })
    expect(error.message).not.toContain('b=1')
  },
)

test.each(['%h %Z', '%h%u', 'nginx'])('refuses the format %s', async (format) => {
  await expect(read(COMMON, { format })).rejects.toMatchObject({ code: 'INVALID_QUERY' })
})

test('limits the length of a line', async () => {
  await expect(read(`${COMMON}\n${'x'.repeat(9e6)}`)).rejects.toMatchObject({ code: 'LIMIT_EXCEEDED' })
})
