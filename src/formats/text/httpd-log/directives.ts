import { textParser } from '../../../arrow/parse.ts'
import type { Column, DataType } from '../../../arrow/types.ts'
import { type CellParser, type Cells, copyCells, NULL_CELL, parseCells } from '../cells.ts'
import { STRING } from '../guesses.ts'
import { hasBytesAt, SPACE } from '../lines.ts'

export interface LogColumn {
  name: string
  type: DataType
  /** Takes the values of its directive, and gives the column or the first row that does not fit. */
  read(cells: Cells): Column | number
}

/** The columns that one `%` directive of a LogFormat gives. */
export type Directive = LogColumn[]

const encoder = new TextEncoder()
const TIME: DataType = { kind: 'timestamp', unit: 'ms', zone: 'UTC' }
const MONTHS = 'Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec'.split(' ').map((name) => encoder.encode(`/${name}/`))
/** `31/Dec/2023:23:30:00 -0130` is respelt as this, which takes its bytes from these places. */
const ISO_TIME = encoder.encode('yyyy-mm-ddThh:mm:ss+hhmm')
const ISO_PLACES = [7, 8, 9, 10, -1, -1, -1, -1, 0, 1, -1, 12, 13, 14, 15, 16, 17, 18, 19, 21, 22, 23, 24, 25]
const LOG_TIME_LENGTH = 26
const PROTOCOL = encoder.encode(' HTTP/')
const [DASH, DOT, ZERO, NINE, LETTER_A, LETTER_Z] = encoder.encode('-.09AZ')

const TEXTS: Record<string, string> = {
  a: 'client_ip',
  A: 'local_ip',
  f: 'filename',
  h: 'host',
  H: 'protocol',
  l: 'ident',
  L: 'log_id',
  m: 'method',
  q: 'query',
  R: 'handler',
  u: 'user',
  U: 'path',
  v: 'server',
  V: 'server_name',
  X: 'connection',
}
const INTEGERS: Record<string, [name: string, bits: 32 | 64]> = {
  b: ['bytes', 64],
  B: ['bytes', 64],
  D: ['duration_us', 64],
  I: ['bytes_received', 64],
  k: ['keepalives', 32],
  O: ['bytes_sent', 64],
  p: ['port', 32],
  P: ['pid', 64],
  s: ['status', 32],
  S: ['bytes_transferred', 64],
}
/** Directives whose argument names a header, a cookie or a variable. */
const PREFIXES: Record<string, string> = { i: '', o: 'response_', C: 'cookie_', e: 'env_', n: 'note_', x: '' }

export function findDirective(letter: string, argument: string | undefined): Directive | undefined {
  if (letter === 't')
    return argument === undefined ? [{ name: 'time', type: TIME, read: readTimes }] : text('time_text')
  if (letter === 'r') return request()
  if (letter === 'T') return integer(`duration_${argument ?? 's'}`, 64)
  if (letter in INTEGERS) return integer(...INTEGERS[letter])
  if (letter in TEXTS) return text(TEXTS[letter])
  if (!argument || !(letter in PREFIXES)) return undefined
  return text(PREFIXES[letter] + argument.toLowerCase().replaceAll('-', '_'))
}

function text(name: string): Directive {
  return [{ name, type: STRING, read: copyCells }]
}

function integer(name: string, bits: 32 | 64): Directive {
  const type: DataType = { kind: 'int', bits, signed: true }
  return [{ name, type, read: (cells) => parseCells(type, cells, textParser(type) as CellParser) }]
}

/** Clients send anything as their request line, so it is kept whole beside its parts. */
function request(): Directive {
  let parts: Int32Array[] | undefined
  const readPart = (cells: Cells, part: number): Column => {
    parts ??= splitRequests(cells)
    return copyCells({ ...cells, spans: parts[part] })
  }
  const names = ['method', 'url', 'protocol']
  return [
    ...text('request'),
    ...names.map((name, part) => ({ name, type: STRING, read: (cells: Cells) => readPart(cells, part) })),
  ]
}

/** The methods, URLs and protocols of `GET /a HTTP/1.1` or `GET /a`. All three are null for any other line. */
function splitRequests({ bytes, spans }: Cells): Int32Array[] {
  const [methods, urls, protocols] = [0, 1, 2].map(() => new Int32Array(spans.length).fill(NULL_CELL))
  for (let at = 0; at < spans.length; at += 2) {
    const start = spans[at]
    const end = spans[at + 1]
    if (start < 0) continue
    let gap = start
    while (gap < end && (bytes[gap] === DASH || (bytes[gap] >= LETTER_A && bytes[gap] <= LETTER_Z))) gap++
    if (gap === start || gap + 1 >= end || bytes[gap] !== SPACE) continue
    let version = end
    while (bytes[version - 1] === DOT || (bytes[version - 1] >= ZERO && bytes[version - 1] <= NINE)) version--
    const urlEnd = version - PROTOCOL.length
    const hasProtocol = version < end && urlEnd > gap + 1 && hasBytesAt(bytes, urlEnd, PROTOCOL)
    if (!hasProtocol && bytes.subarray(gap + 1, end).includes(SPACE)) continue
    methods[at] = start
    methods[at + 1] = gap
    urls[at] = gap + 1
    urls[at + 1] = hasProtocol ? urlEnd : end
    protocols[at] = hasProtocol ? urlEnd + 1 : NULL_CELL
    protocols[at + 1] = end
  }
  return [methods, urls, protocols]
}

function readTimes({ bytes, spans }: Cells): Column | number {
  const iso = { bytes: new Uint8Array((ISO_TIME.length * spans.length) / 2), spans: spans.slice() }
  for (let row = 0, to = 0, month = 0; row < spans.length / 2; row++) {
    const start = spans[2 * row]
    if (start < 0) continue
    if (!hasBytesAt(bytes, start + 2, MONTHS[month]))
      month = MONTHS.findIndex((name) => hasBytesAt(bytes, start + 2, name))
    if (month < 0 || spans[2 * row + 1] - start !== LOG_TIME_LENGTH) return row
    for (let i = 0; i < ISO_TIME.length; i++)
      iso.bytes[to + i] = ISO_PLACES[i] < 0 ? ISO_TIME[i] : bytes[start + ISO_PLACES[i]]
    iso.bytes[to + 5] = ZERO + Math.floor((month + 1) / 10)
    iso.bytes[to + 6] = ZERO + ((month + 1) % 10)
    iso.spans[2 * row] = to
    to += ISO_TIME.length
    iso.spans[2 * row + 1] = to
  }
  // Only a leap second is left to the parser. It counts as the second after.
  const parse = textParser(TIME)
  return parseCells(TIME, iso, (time) => {
    const before = /:60[+-]/.test(time) ? parse?.(time.replace(/:60(?=[+-])/, ':59')) : undefined
    return before === undefined ? undefined : (before as bigint) + 1000n
  })
}
