// parquet-wasm has a zstd compressor, but does not export it. So it is given a file to write with one required value of
// fixed length. The body of that file's only page is the value, compressed.

import { toArrowSchema } from '../../arrow/to-arrow.ts'
import type { TableSchema } from '../../arrow/types.ts'
import { joinBytes } from '../../base/bytes.ts'
import { free } from '../../base/free.ts'
import { instantiate, type ParquetWasm } from '../../formats/parquet/decode/wasm/instance.ts'
import { ThriftReader } from '../../formats/parquet/thrift/reader.ts'
import type { TaskTools } from '../../formats/tasks.ts'
import type { ByteSink } from '../byte-sink.ts'
import { batchMessages, endOfStream, schemaMessage } from '../ipc.ts'
import { MAGIC } from './file.ts'

const COMPRESSED_PAGE_SIZE = 3
/** An instance's memory never shrinks, so one that has had a larger page is dropped. */
const MOST_KEPT_PAGE_BYTES = 1 << 20

/** Serves page after page. One that has failed is not put back. */
let idle: ParquetWasm | undefined

export async function compressZstd(loadWasm: TaskTools['wasm'], page: Uint8Array, sink: ByteSink): Promise<void> {
  const wasm = idle ?? (await instantiate(await loadWasm()))
  idle = undefined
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
  if (page.length <= MOST_KEPT_PAGE_BYTES) idle = wasm
}
