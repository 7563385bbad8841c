import type { OutputFormat, SeekableFile } from '../base/options.ts'
import type { Results, Run, RunHooks, RunRequest } from '../engine/types.ts'
import type { LayoutOptions } from '../export/options.ts'
import type { SourceEntry } from '../sources/table-source.ts'
import type { SqlRequest } from './sql-host.ts'

export interface HostResults extends Results {
  /** The rows in an output format, a chunk in each item. The last item has no chunk, and the final cursor. */
  encode: Uint8Array | undefined
}

export type Operation = keyof HostResults

export interface HostRequest<Name extends Operation = Operation> extends Omit<RunRequest<Name>, 'consumer'> {
  /** For `encode`. */
  output?: Output
  /** In place of `from`, which is then empty. */
  sql?: SqlRequest
}

export interface Output {
  format: OutputFormat
  options: LayoutOptions
  /** It goes into a store, which shows it whole or not at all. */
  atomic?: boolean
}

/** The engine and the encoders, on whichever thread they run. */
export interface Host {
  run<Name extends Operation>(request: HostRequest<Name>, hooks: RunHooks): Run<HostResults[Name]>
  /** `signal` cancels the opening, and every read after it. */
  openFile(source: SourceEntry, signal: AbortSignal): Promise<SeekableFile>
  ready(): Promise<void>
  clearCache(): Promise<void>
  close(): Promise<void>
}
