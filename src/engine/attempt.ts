import type { TableSchema } from '../arrow/types.ts'
import { inFile, ParquetFetchError } from '../base/errors.ts'
import type { Admit, Ledger } from '../base/ledger.ts'
import { quiet } from '../base/quiet.ts'
import { RowSelection } from '../base/row-selection.ts'
import type { FileReader, OpenContext, PinnedFile } from '../formats/file-format.ts'
import { FORMATS } from '../formats/registry.ts'
import type { FileRef, IoSession } from '../io/types.ts'
import { openRecorded } from '../sources/recorded-file.ts'
import type { DataFile, SourceContext } from '../sources/table-source.ts'
import type { FileIdentity } from '../stores/store.ts'
import type { ScanMetrics } from './metrics.ts'
import type { Engine } from './types.ts'

export interface AttemptInput extends Pick<OpenContext, 'session' | 'options' | 'types' | 'admit' | 'revalidate'> {
  engine: Engine
  /** Its signal is the session's. */
  controller: AbortController
  metrics: ScanMetrics
  sourceContext: SourceContext
  /** A Dataset's files, which open without a request. */
  pinnedFiles?: ReadonlyMap<FileRef, PinnedFile>
  /** The versions on which rows of an earlier attempt rest. Another version of such a file is FILE_CHANGED. */
  versions?: Map<FileRef, string>
}

interface OpenFile {
  reader: Promise<FileReader>
  deletedRows?: Promise<RowSelection>
  confirmed?: Promise<void>
  close?(): void
}

export function versionOf({ size, version }: FileIdentity): string {
  return `${size}/${version ?? ''}`
}

export function changedFile(url: string, since: string): ParquetFetchError {
  return new ParquetFetchError('FILE_CHANGED', `the file has changed since ${since}. Start the scan again.`, { url })
}

/** One source during one try at a run: its I/O, the files that it has open, and which of their versions are confirmed. */
export class ScanAttempt {
  readonly engine: Engine
  readonly session: IoSession
  readonly signal: AbortSignal
  readonly memory: Ledger
  readonly admit: Admit
  readonly metrics: ScanMetrics
  readonly sourceContext: SourceContext
  readonly began = performance.now()
  readonly #input: AttemptInput
  readonly #versions: Map<FileRef, string>
  readonly #files = new Map<FileRef, OpenFile>()
  readonly #unconfirmed = new Map<FileRef, OpenFile>()
  #context: OpenContext | undefined
  #fileCount = 1
  #firstSchema: Promise<TableSchema | undefined> = Promise.resolve(undefined)
  #footerBytes = 0
  #usedUnverifiedFooter = false

  constructor(input: AttemptInput) {
    this.#input = input
    this.#versions = input.versions ?? new Map()
    this.engine = input.engine
    this.session = input.session
    this.signal = input.controller.signal
    this.memory = input.engine.memory
    this.admit = input.admit
    this.metrics = input.metrics
    this.sourceContext = input.sourceContext
    this.signal.addEventListener('abort', () => {
      for (const file of this.#files.values()) file.close?.()
      this.#files.clear()
      this.#unconfirmed.clear()
    })
  }

  get usedUnverifiedFooter(): boolean {
    return this.#usedUnverifiedFooter
  }

  /** Cancels all work, which then fails with `reason`, and closes every file. */
  readonly abort = (reason: unknown): void => this.#input.controller.abort(reason)

  /** Tells formats, before the first file is opened, how many there may be. */
  expectFiles(count: number): void {
    this.#fileCount = count
  }

  /** Opens a file on which the next result may rest: `confirmVersions` will wait for it. */
  open(file: DataFile): Promise<FileReader> {
    const entry = this.#entryOf(file)
    this.#unconfirmed.set(file.ref, entry)
    return entry.reader
  }

  /** Opens a file that a limit may never reach. `open` must follow before anything of it is used. */
  openAhead(file: DataFile): Promise<FileReader> {
    return this.#entryOf(file).reader
  }

  deletedRows(file: DataFile): Promise<RowSelection> {
    const entry = this.#entryOf(file)
    entry.deletedRows ??= file.deletedRows?.(this.sourceContext) ?? Promise.resolve(RowSelection.NONE)
    return entry.deletedRows
  }

  /** Size and version, without reading a footer. */
  async identify({ ref }: DataFile): Promise<FileIdentity> {
    return this.#input.pinnedFiles?.get(ref)?.identity ?? this.session.open(ref)
  }

  /** Starts to confirm an open file's version now, beside other work. */
  confirmAhead(file: DataFile): Promise<void> {
    return this.#confirm(file.ref, this.#entryOf(file))
  }

  /** The same, but only the next result waits for it. */
  confirmLater(file: DataFile): void {
    this.open(file)
    this.confirmAhead(file)
  }

  /** Awaited before each result leaves the engine. From then on, the run is bound to these versions. */
  async confirmVersions(): Promise<void> {
    const files = [...this.#unconfirmed]
    this.#unconfirmed.clear()
    await Promise.all([...files.map(([ref, entry]) => this.#confirm(ref, entry)), this.session.confirmServed()])
    this.signal.throwIfAborted()
  }

  /** Of a file that is confirmed. */
  confirmedVersion({ ref }: DataFile): string | undefined {
    return this.#versions.get(ref)
  }

  /** For a file that is confirmed. */
  close({ ref }: DataFile): void {
    this.#files.get(ref)?.close?.()
    this.#files.delete(ref)
    this.#unconfirmed.delete(ref)
  }

  #confirm(ref: FileRef, entry: OpenFile): Promise<void> {
    entry.confirmed ??= quiet(
      entry.reader.then(async (reader) => {
        await reader.confirm().catch((error) => Promise.reject(inFile(error, ref.url)))
        this.#versions.set(ref, versionOf(reader.identity))
      }),
    )
    return entry.confirmed
  }

  #entryOf(file: DataFile): OpenFile {
    const known = this.#files.get(file.ref)
    if (known) return known
    const expected = this.#firstSchema
    const opening = this.#openReader(file, expected).then((reader) => {
      entry.close = this.#hold(reader)
      return reader
    })
    const entry: OpenFile = { reader: quiet(opening.catch((error) => Promise.reject(inFile(error, file.ref.url)))) }
    this.#firstSchema = expected.then((schema) => schema ?? entry.reader.then(schemaIfRows, () => undefined))
    this.#files.set(file.ref, entry)
    return entry
  }

  async #openReader(file: DataFile, expected: Promise<TableSchema | undefined>): Promise<FileReader> {
    const { ref, format, numRows } = file
    const { engine, options, types, revalidate, pinnedFiles } = this.#input
    const { session, signal, memory, metrics } = this
    this.#context ??= {
      session,
      signal,
      memory,
      offload: engine.offload,
      metrics,
      options,
      types,
      admit: this.admit,
      revalidate,
      fileCount: this.#fileCount,
      spellings: new Map(),
    }
    const context = this.#context
    const open = async (found: FileRef): Promise<FileReader> => {
      const reader = await (await FORMATS[format].load(engine.formats)).open(found, context, expected)
      // A file of another size than its table records must still hold the rows that the table counts.
      if (found === ref || numRows === undefined || reader.numRows === numRows + (await this.deletedRows(file)).size)
        return reader
      reader.close()
      throw changedFile(ref.url, 'it was added to the table')
    }
    const reader = pinnedFiles?.get(ref)?.open(context) ?? (await openRecorded(ref, open))
    signal.throwIfAborted()
    this.#usedUnverifiedFooter ||= reader.unverified
    const version = versionOf(reader.identity)
    if ((this.#versions.get(ref) ?? version) !== version) throw changedFile(ref.url, 'this scan began')
    return reader
  }

  /** Charges a reader's footer to the budget. Past half of it footers are free, or they would stop all read-ahead. */
  #hold(reader: FileReader): () => void {
    const bytes = Math.min(reader.memory, this.memory.total / 2 - this.#footerBytes)
    const release = this.memory.reserve(bytes)
    this.#footerBytes += bytes
    return () => {
      this.#footerBytes -= bytes
      release()
      reader.close()
    }
  }
}

function schemaIfRows({ numRows, schema }: FileReader): TableSchema | undefined {
  return numRows === 0 ? undefined : schema
}
