const SHORT_TEXT = 24

let decoder: TextDecoder | undefined

/** Bytes that are not UTF-8 become U+FFFD. */
export function decodeUtf8(bytes: Uint8Array, start: number, end: number): string {
  // Most texts are short ASCII names, for which a call into TextDecoder costs more than the decoding.
  if (end - start <= SHORT_TEXT) {
    let text = ''
    let at = start
    while (at < end && bytes[at] < 0x80) text += String.fromCharCode(bytes[at++])
    if (at === end) return text
  }
  decoder ??= new TextDecoder('utf-8', { ignoreBOM: true })
  return decoder.decode(bytes.subarray(start, end))
}
