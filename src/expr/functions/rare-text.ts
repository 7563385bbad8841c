// The functions of text that few statements use. They work on strings, and load with the first of them.

import type { Call } from '../expr.ts'
import type { Kernel } from '../function.ts'
import { loadOnUse } from '../loading.ts'
import { checkGrowth, misfit, type RowValue, rowKernel } from './kernels.ts'

const BY_NAME: Record<string, (...values: never[]) => RowValue> = {
  translate(text: string, old: string, next: string) {
    const [from, to] = [[...old], [...next]]
    return Array.from(text, (each) => (from.includes(each) ? (to[from.indexOf(each)] ?? '') : each)).join('')
  },
  reverse: (text: string) =>
    (/^[ -~]*$/.test(text) ? [...text] : Array.from(new Intl.Segmenter().segment(text), (part) => part.segment))
      .reverse()
      .join(''),
  repeat(text: string, count: number) {
    checkGrowth(text.length * count)
    return text.repeat(Math.max(0, count))
  },
  unicode: (text: string) => text.codePointAt(0) ?? -1,
  ascii: (text: string) => text.codePointAt(0) ?? 0,
  chr: (code: number) =>
    code >= 0 && code <= 0x10ffff ? String.fromCodePoint(code) : misfit(`${code}`, 'a code point', 'Leave it out.'),
  regexp_escape: (text: string) => text.replace(/[^\w\x80-\uffff]/g, '\\$&'),
  url_encode: (text: string) =>
    encodeURIComponent(text).replace(/[!'()*]/g, (sign) => `%${sign.charCodeAt(0).toString(16).toUpperCase()}`),
  url_decode: (text: string) => text.replace(/(%[\da-f]{2})+/gi, decodePercents),
  strip_accents: (text: string) => text.normalize('NFD').replace(/\p{M}/gu, '').normalize(),
  nfc_normalize: (text: string) => text.normalize(),
}

const withHashes = loadOnUse(() => Promise.all([import('@noble/hashes/legacy.js'), import('@noble/hashes/utils.js')]))

export function createKernel(call: Call): Kernel | Promise<Kernel> {
  if (call.name !== 'md5') return rowKernel(call, BY_NAME[call.name])
  return withHashes(([{ md5 }, { bytesToHex, utf8ToBytes }]) =>
    rowKernel(call, (text: string) => bytesToHex(md5(utf8ToBytes(text)))),
  )
}

function decodePercents(escapes: string): string {
  try {
    return decodeURIComponent(escapes)
  } catch {
    return misfit(escapes, 'UTF-8', 'Leave such rows out.')
  }
}
