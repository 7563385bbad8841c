import type { FileFormat } from './file-format.ts'
import type { CsvOptions } from './text/csv/options.ts'
import type { TextFormat } from './text/format.ts'
import type { LogOptions } from './text/httpd-log/options.ts'
import type { NdjsonOptions } from './text/ndjson/options.ts'

/** Each format's own options, under the key that its entry names. Plain data. */
export interface FormatOptions {
  csv?: CsvOptions
  log?: LogOptions
  ndjson?: NdjsonOptions
}

/** What the engine must know of a format before it has loaded. */
export interface FormatEntry {
  /** Matches the lower-case paths, without `.gz`, that are read in this format by default. */
  paths?: RegExp
  option?: string
  /** Its rows can be read from anywhere, so shards may cut a file. */
  splittable: boolean
  /** About what a file holds while it is open but not yet read: its tail, or a sample of its text. */
  openBytes: number
  load(builtIn: BuiltInFormats): Promise<FileFormat>
}

/** Parquet comes with the host, which gives it a decoder and a cache. A lazy import would delay every first visit. */
export interface BuiltInFormats {
  parquet: FileFormat
}

/** A format that is read from its start. The compiler checks that it takes the options under `option`. */
function text<Key extends keyof FormatOptions, Layout>(
  paths: RegExp,
  option: Key,
  loadFormat: () => Promise<{ format: TextFormat<NonNullable<FormatOptions[Key]>, Layout> }>,
): FormatEntry {
  async function load(): Promise<FileFormat> {
    const [{ streamFormat }, { format }] = await Promise.all([import('./text/stream-reader.ts'), loadFormat()])
    return streamFormat(format)
  }
  return { paths, option, splittable: false, openBytes: 24 << 20, load }
}

const ENTRIES = {
  parquet: { splittable: true, openBytes: 512 << 10, load: async ({ parquet }) => parquet },
  csv: text(/\.(csv|tsv)$/, 'csv', () => import('./text/csv/read.ts')),
  // Rotation appends a number or a date: access.log.1, access_log-20240101.
  'httpd-log': text(/(\.log|access_log)([.-][\d-]+)?$/, 'log', () => import('./text/httpd-log/read.ts')),
  ndjson: text(/\.(ndjson|jsonl|json)$/, 'ndjson', () => import('./text/ndjson/read.ts')),
  arrow: {
    paths: /\.(arrows?|feather|ipc)$/,
    splittable: false,
    openBytes: 8 << 20,
    load: async () => (await import('./arrow-ipc/format.ts')).format,
  },
} satisfies Record<string, FormatEntry>

export type FormatName = keyof typeof ENTRIES

export const FORMATS: Readonly<Record<string, FormatEntry>> = ENTRIES
export const FORMAT_OPTIONS: string[] = Object.values(FORMATS).flatMap(({ option }) => option ?? [])

export function formatOfUrl(url: string): string {
  const path = (/^https?:/i.test(url) ? url.replace(/[?#].*$/s, '') : url).toLowerCase().replace(/\.gz$/, '')
  return Object.keys(FORMATS).find((name) => FORMATS[name].paths?.test(path)) ?? 'parquet'
}
