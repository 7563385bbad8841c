import { Int32, makeVector, Table, tableToIPC, Utf8, vectorFromArray } from 'apache-arrow'
import { instantiate } from '../../../src/formats/parquet/decode/wasm/instance.ts'
import { wasmModule } from './whole-file.ts'

export const INDEXED_ROWS = 400

/** Small pages and a page index. `id` counts the rows; `late` is null in the first half. */
export async function indexedFile(): Promise<Uint8Array> {
  const ids = Int32Array.from({ length: INDEXED_ROWS }, (_, i) => i)
  const late = Array.from(ids, (id) => (id < INDEXED_ROWS / 2 ? null : id))
  const names = Array.from(ids, (id) => `name ${id % 7}`)
  const table = new Table({
    id: makeVector(ids),
    late: vectorFromArray(late, new Int32()),
    name: vectorFromArray(names, new Utf8()),
  })
  const wasm = await instantiate(await wasmModule)
  const properties = new wasm.WriterPropertiesBuilder()
    .setDataPageSizeLimit(1)
    .setWriteBatchSize(50)
    .setStatisticsEnabled(wasm.EnabledStatistics.Page)
    .build()
  return wasm.writeParquet(wasm.Table.fromIPCStream(tableToIPC(table)), properties)
}
