import type { TextOptions } from '../format.ts'

export interface NdjsonOptions extends TextOptions {
  /** The bytes at the start of a file from which its columns and types are inferred. Default 1 MiB; at most 32 MiB. */
  sampleBytes?: number
}
