// parquet-wasm's writer always adds an offset index. Most files in the wild have none, so the benchmark takes it out.

import { parquetMetadata } from 'hyparquet'

const [TRUE, FALSE, BYTE, DOUBLE, BINARY, LIST, STRUCT] = [1, 2, 3, 7, 8, 9, 12]
/** Thrift field ids: FileMetaData.row_groups, RowGroup.columns, and ColumnChunk's four index fields, which come last. */
const INDEX_FIELD = /^\/4\/1\/[4-7]$/

function withoutIndexFields(thrift) {
  const kept = []
  let at = 0
  let keptUpTo = 0

  function varint() {
    let value = 0
    for (let scale = 1; ; scale *= 128) {
      value += (thrift[at] & 127) * scale
      if (thrift[at++] < 128) return value
    }
  }

  function walkStruct(path) {
    for (let id = 0; thrift[at] !== 0; ) {
      const start = at
      const header = thrift[at++]
      id = header >> 4 ? id + (header >> 4) : varint() / 2
      walk(header & 15, `${path}/${id}`)
      if (INDEX_FIELD.test(`${path}/${id}`)) {
        kept.push(thrift.subarray(keptUpTo, start))
        keptUpTo = at
      }
    }
    at++
  }

  function walk(type, path) {
    if (type === STRUCT) walkStruct(path)
    else if (type === LIST) {
      const header = thrift[at++]
      for (let left = header >> 4 === 15 ? varint() : header >> 4; left > 0; left--) walk(header & 15, path)
    } else if (type === BINARY) {
      const length = varint()
      at += length
    } else if (type === DOUBLE) at += 8
    else if (type === BYTE) at++
    else if (type !== TRUE && type !== FALSE) varint()
  }

  walkStruct('')
  return Buffer.concat([...kept, thrift.subarray(keptUpTo)])
}

export function dropPageIndex(file) {
  const metadata = parquetMetadata(new Uint8Array(file).buffer)
  const first = metadata.row_groups[0].columns[0]
  const dataEnd = Number(first.column_index_offset ?? first.offset_index_offset)
  const footer = withoutIndexFields(file.subarray(-8 - metadata.metadata_length, -8))
  const trailer = Buffer.from('....PAR1')
  trailer.writeUInt32LE(footer.length)
  return Buffer.concat([file.subarray(0, dataEnd), footer, trailer])
}
