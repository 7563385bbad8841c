import { DataType } from 'apache-arrow'
import type { OutputFormat } from 'parquet-fetch'
import { formatBytes, plainType, plural } from './format.ts'
import { Observable } from './observable.ts'
import { columnsText } from './query.ts'
import { explainError } from './remedies.ts'
import type { Result } from './result.ts'

export const FORMATS: Record<OutputFormat, { title: string; extension: string }> = {
  parquet: { title: 'Parquet', extension: 'parquet' },
  csv: { title: 'CSV', extension: 'csv' },
  ndjson: { title: 'NDJSON', extension: 'ndjson' },
  arrow: { title: 'Arrow', extension: 'arrows' },
  geojson: { title: 'GeoJSON', extension: 'geojson' },
}

const DOWNLOAD_GRACE = 60_000

/** Whether an export may change text so that no spreadsheet runs it, which is to be said before it starts. */
export function guardsText({ fields }: Result, format: OutputFormat): boolean {
  return format === 'csv' && fields.some(({ type }) => DataType.isUtf8(plainType(type)))
}

/** One export. It goes on when the view changes, and the download begins only once the file is whole. */
export class Export extends Observable {
  state: 'running' | 'done' | 'cancelled' | 'failed' = 'running'
  text = 'Exporting'
  /** From 0 to 1, where the number of rows is known. */
  progress: number | undefined
  readonly ended: Promise<void>
  readonly #controller = new AbortController()

  constructor(result: Result, format: OutputFormat, raw: boolean) {
    super()
    const { signal } = this.#controller
    const askFirst = (event: Event): void => event.preventDefault()
    addEventListener('beforeunload', askFirst)
    this.ended = this.#run(result, format, raw)
      .then(
        (text) => this.#set('done', text),
        (error) =>
          signal.aborted
            ? this.#set('cancelled', 'Export cancelled')
            : this.#set('failed', `The export failed, and nothing was saved. ${explainError(error)}`),
      )
      .finally(() => removeEventListener('beforeunload', askFirst))
  }

  cancel(): void {
    this.#controller.abort()
  }

  #run(result: Result, format: OutputFormat, raw: boolean): Promise<string> {
    const { relation, query, trace } = result
    const { signal } = this.#controller
    const onProgress = ({ rows }: { rows: number }): void => {
      this.progress = result.matches ? rows / result.length : undefined
      this.#set('running', `Exporting: ${plural(rows, 'row')}`)
    }
    return trace.record(async (onRequest) => {
      const scan = result.select({ signal, onProgress, onRequest })
      // A Blob for each chunk lets the browser move a large export to disk.
      const parts: Blob[] = []
      const write = (chunk: Uint8Array): void => void parts.push(new Blob([chunk as Uint8Array<ArrayBuffer>]))
      await scan.toStream(format, { raw }).pipeTo(new WritableStream({ write }), { signal })
      const blob = new Blob(parts)
      download(blob, `rows.${FORMATS[format].extension}`)
      return `Exported ${plural(scan.metrics().rows, 'row')}, ${columnsText(relation, query)}, ${formatBytes(blob.size)}`
    })
  }

  #set(state: Export['state'], text: string): void {
    this.state = state
    this.text = text
    this.changed()
  }
}

function download(blob: Blob, name: string): void {
  const link = Object.assign(document.createElement('a'), { href: URL.createObjectURL(blob), download: name })
  link.click()
  setTimeout(() => URL.revokeObjectURL(link.href), DOWNLOAD_GRACE)
}
