// parquet-wasm has a zstd compressor, but does not export it. So it is given a file to write with one required value of
// fixed length. The body of that file's only page is the value, compressed.

import { toArrowSchema } from '../../arrow/to-arrow.ts'
import type { TableSchema } from '../../arrow/types.ts'
import { joinBytes } from '../../base/bytes.ts'
import { free } from '../../base/free.ts'
import { instantiate } from '../../formats/parquet/decode/wasm/instance.ts'
import { ThriftReader } from '../../formats/parquet/thrift/reader.ts'
import { batchMessages, endOfStream, schemaMessage } from '../ipc.ts'
import type { Compress } from './compress.ts'
import { MAGIC } from './file.ts'

const COMPRESSED_PAGE_SIZE = 3

export async function loadZstd(module: WebAssembly.Module): Promise<Compress> {
  const wasm = await instantiate(module)
  return (page, sink) => {
    const type = { kind: 'fixedBinary', size: page.length } as const
    const schema: TableSchema = { fields: [{ name: 'page', type, nullable: false }], metadata: new Map() }
    const messages = batchMessages(toArrowSchema(schema), { length: 1, columns: [{ length: 1, values: page }] })
    const ipc = joinBytes([schemaMessage(schema), ...messages, endOfStream()])
    const properties = new wasm.WriterPropertiesBuilder()
      .setCompression(wasm.Compression.ZSTD)
      .setStatisticsEnabled(wasm.EnabledStatistics.None)
      .setDictionaryEnabled(false)
      .build()
    const file = wasm.writeParquet(wasm.Table.fromIPCStream(ipc), properties)
    const header = new ThriftReader(file, MAGIC.length, 'a page header')
    let length = 0
    header.struct((id) => {
      if (id === COMPRESSED_PAGE_SIZE) length = header.int()
    })
    sink.long(file.subarray(header.at, header.at + length))
    free([ipc.buffer, file.buffer])
  }
}
