import { joinBytes } from '../../base/bytes.ts'
import { invalidQuery, ParquetFetchError } from '../../base/errors.ts'

/**
 * Gives text in the named encoding as UTF-8, which the formats parse as bytes. Bytes that the encoding does not allow
 * are an error that names `option`.
 */
export async function* decodeText(
  chunks: AsyncIterable<Uint8Array>,
  option: string,
  encoding = 'utf-8',
): AsyncGenerator<Uint8Array> {
  const decoder = createDecoder(encoding, option)
  const encoder = new TextEncoder()
  const isUtf8 = decoder.encoding === 'utf-8'

  function wrongEncoding(): Error {
    const likely =
      "'windows-1252' (Excel's CSV), 'utf-16le' (Excel's Unicode text, PowerShell), 'windows-1250', 'windows-1251', 'shift_jis' or 'gbk'"
    const message = `The file is not ${decoder.encoding} text. Save it as UTF-8, or name its encoding in ${option}, such as ${likely}.`
    return new ParquetFetchError('INVALID_FILE', message)
  }

  function decode(chunk?: Uint8Array): string {
    try {
      return decoder.decode(chunk, { stream: !isUtf8 && chunk !== undefined })
    } catch {
      throw wrongEncoding()
    }
  }

  let atStart = true
  for await (const chunk of isUtf8 ? keepCharactersWhole(chunks) : chunks) {
    if (atStart) refuseOtherContent(chunk)
    const text = decode(chunk)
    // Latin letters in UTF-16 pass for UTF-8 with a zero beside each.
    if (atStart && /\0[^\0]\0/.test(text.slice(0, 512))) throw wrongEncoding()
    atStart = false
    yield isUtf8 ? chunk : encoder.encode(text)
  }
  yield encoder.encode(decode())
}

/** Cuts UTF-8 between characters, since Node decodes several times as fast when it need not stream. */
async function* keepCharactersWhole(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  let rest: Uint8Array = new Uint8Array(0)
  for await (const chunk of chunks) {
    const bytes = rest.length > 0 ? joinBytes([rest, chunk]) : chunk
    const tail = bytes.subarray(-3)
    const lead = tail.findLastIndex((byte) => byte >= 0xc0)
    rest = tail.subarray(lead < 0 ? tail.length : lead)
    yield bytes.subarray(0, bytes.length - rest.length)
  }
  yield rest
}

function createDecoder(encoding: string, option: string): TextDecoder {
  try {
    return new TextDecoder(encoding, { fatal: true, ignoreBOM: true })
  } catch {
    throw invalidQuery(`${option} must be an encoding that this runtime knows, such as 'windows-1252'.`)
  }
}

/** Any bytes read as some table of text, so a wrong file would otherwise give rows and no error. */
function refuseOtherContent(start: Uint8Array): void {
  const head = String.fromCharCode(...start.subarray(0, 512))
  const signs: [found: boolean, what: string][] = [
    [/^(?:\xef\xbb\xbf)?\s*<(?:!doctype html|html)/i.test(head), 'a web page, such as a login page. Check the address'],
    [head.startsWith('version https://git-lfs'), 'a Git LFS pointer. Use the address of the file itself'],
    [head.startsWith('PAR1\x15'), "Parquet. Set format: 'parquet'"],
    [/^(?:ARROW1|\xff{4})/.test(head), "Arrow. Set format: 'arrow'"],
    [head.startsWith('PK\x03\x04'), 'a zip archive or an Excel workbook. Unpack it, or save it as CSV'],
    [/^(?:\x28\xb5\x2f\xfd|BZh\d1AY|\xfd7zXZ)/.test(head), 'zstd, bzip2 or xz data. Unpack it, or use gzip'],
    [head.includes('\0\0\0'), 'binary data or UTF-32. Check the format, or save it as UTF-8'],
  ]
  const sign = signs.find(([found]) => found)
  if (sign) throw new ParquetFetchError('INVALID_FILE', `The file looks like ${sign[1]}.`)
}
