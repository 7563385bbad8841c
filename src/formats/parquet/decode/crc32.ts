import CRC32 from 'crc-32'

/** The CRC-32 of gzip, as a signed integer, which is how page headers hold it. */
export const crc32: (bytes: Uint8Array) => number = CRC32.buf
