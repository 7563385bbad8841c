import { instantiateGlue } from 'virtual:parquet-wasm-glue'
import type * as Glue from 'parquet-wasm/esm'

export interface ParquetWasm
  extends Pick<
    typeof Glue,
    | 'Compression'
    | 'EnabledStatistics'
    | 'Encoding'
    | 'RecordBatch'
    | 'Schema'
    | 'Table'
    | 'WriterPropertiesBuilder'
    | 'WriterVersion'
    | 'readParquet'
    | 'transformParquetStream'
    | 'wasmMemory'
    | 'writeParquet'
  > {
  /** `readParquet` of the parts laid end to end. */
  readParquetParts(parts: Uint8Array[], options: Glue.ReaderOptions): Glue.Table
}

/** A fresh instance with its own memory. Nothing in it is freed unasked: call `free()`, or drop the whole instance. */
export function instantiate(module: WebAssembly.Module): Promise<ParquetWasm> {
  return instantiateGlue(module) as Promise<ParquetWasm>
}
