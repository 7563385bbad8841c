import { mkdtempSync, readFileSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { DuckDBInstance } from '@duckdb/node-api'

/**
 * Parquet files with an `id` that counts rows, a `value` of `3 * id + mark`, and padding. They are not compressed, so
 * two that differ only in `mark` have the same size.
 */
export async function makeFiles(specs) {
  const folder = mkdtempSync(join(tmpdir(), 'parquet-fetch-hosts-'))
  const duck = await DuckDBInstance.create(':memory:', { threads: '1', autoinstall_known_extensions: 'false' })
  const connection = await duck.connect()
  try {
    const files = {}
    for (const [name, { rows, mark, group }] of Object.entries(specs)) {
      const path = join(folder, `${name}.parquet`)
      const query = `SELECT md5(i::TEXT) AS pad, i::INT AS id, (3 * i + ${mark})::INT AS value FROM range(${rows}) t(i)`
      await connection.run(`COPY (${query}) TO '${path}' (COMPRESSION uncompressed, ROW_GROUP_SIZE ${group})`)
      const chunks = await connection.runAndReadAll(`SELECT data_page_offset FROM parquet_metadata('${path}')`)
      files[name] = { rows, mark, bytes: readFileSync(path), offsets: chunks.getRows().map(([at]) => Number(at)) }
    }
    return files
  } finally {
    connection.closeSync()
    duck.closeSync()
    rmSync(folder, { recursive: true })
  }
}

// A Thrift field of type i64, two ids after the last, as `data_page_offset` is.
function offsetField(offset) {
  const bytes = [0x26]
  let rest = offset * 2
  for (; rest >= 128; rest = Math.floor(rest / 128)) bytes.push((rest % 128) + 128)
  return Buffer.from([...bytes, rest]).toString('latin1')
}

/** The file with a hole of `shift` bytes after its first chunk of padding, as the loopback store takes it. */
export function withHole({ bytes, offsets }, shift) {
  const footerAt = bytes.length - 8 - bytes.readUInt32LE(bytes.length - 8)
  let footer = bytes.subarray(footerAt, -8).toString('latin1')
  for (const offset of offsets.slice(1)) footer = footer.split(offsetField(offset)).join(offsetField(offset + shift))
  const ending = Buffer.from('....PAR1')
  ending.writeUInt32LE(footer.length)
  const moved = Buffer.concat([bytes.subarray(0, footerAt), Buffer.from(footer, 'latin1'), ending])
  const read = (offset, length) => {
    const result = Buffer.alloc(length)
    if (offset < offsets[1]) bytes.copy(result, 0, offset, offsets[1])
    if (offset + length > shift) moved.copy(result, Math.max(0, shift - offset), Math.max(0, offset - shift))
    return result
  }
  return { size: shift + moved.length, read }
}
