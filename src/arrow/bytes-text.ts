/** `ignoreBOM` means that a leading BOM is data, and stays. */
export function utf8Decoder(fatal = false): TextDecoder {
  return new TextDecoder('utf-8', { ignoreBOM: true, fatal })
}

export function formatBase64(bytes: Uint8Array): string {
  let text = ''
  // In parts, since a call takes only so many arguments.
  for (let at = 0; at < bytes.length; at += 8192) {
    text += Reflect.apply(String.fromCharCode, undefined, bytes.subarray(at, at + 8192))
  }
  return btoa(text)
}

export function formatUuid(bytes: Uint8Array): string {
  let text = ''
  for (let i = 0; i < 16; i++) {
    if (i === 4 || i === 6 || i === 8 || i === 10) text += '-'
    text += '0123456789abcdef'[bytes[i] >> 4] + '0123456789abcdef'[bytes[i] & 15]
  }
  return text
}
