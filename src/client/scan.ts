import { type RecordBatch, type Schema, Table } from 'apache-arrow'
import { toArrowSchema, toRecordBatch } from '../arrow/to-arrow.ts'
import type { Batch, Column, TableSchema } from '../arrow/types.ts'
import { objectReader } from '../arrow/values.ts'
import { checkOptionNames, refuseOptions } from '../base/known-options.ts'
import { OUTPUT_OPTIONS, type OutputFormat, type OutputOptions } from '../base/options.ts'
import { formatCursor, parseCursor } from '../engine/plan/cursor.ts'
import type { Metrics, Plan } from '../engine/reports.ts'
import type { RowPlaces } from '../engine/types.ts'
import { contentType } from '../export/content-types.ts'
import { checkChoice, checkOutput } from '../export/options.ts'
import { Breaks } from '../io/next-turn.ts'
import { type ActiveRun, noMetrics } from './active-run.ts'
import { closeIfDropped, type RunHolder } from './dropped.ts'
import type { HostRequest, HostResults, Operation } from './host.ts'
import { ROW_OPTIONS } from './option-names.ts'
import type { RowOptions, Scan } from './types.ts'

/** How a run's rows are handed over. */
type RunForm = Pick<HostRequest, 'output' | 'rowCursors'>
export type ScanTarget = Omit<HostRequest, 'operation' | keyof RunForm>
export type EncodedRun = ActiveRun<HostResults['encode']>
type StartRun = <Name extends Operation>(operation: Name, form?: RunForm) => ActiveRun<HostResults[Name]>

interface ObjectRows {
  length: number
  read(row: number): unknown
}

export class LazyScan implements Scan {
  readonly #start: StartRun
  #latest: Pick<ActiveRun<unknown>, 'metrics'> | undefined
  /** The latest run that hands over rows. A count or a schema leaves the cursor where it is. */
  #paging: Pick<ActiveRun<unknown>, 'cursor'>

  constructor(start: StartRun, cursor: string | undefined) {
    this.#start = start
    this.#paging = { cursor }
  }

  /** Starts a run, which the caller must read to its end or close. */
  run<Name extends Operation>(operation: Name, form?: RunForm): ActiveRun<HostResults[Name]> {
    const run = this.#start(operation, form)
    this.#latest = run
    if (operation === 'rows' || operation === 'encode') this.#paging = run
    return run
  }

  encode(format: OutputFormat, options: OutputOptions = {}): EncodedRun {
    checkOutput(format, options)
    return this.run('encode', { output: { format, options } })
  }

  [Symbol.asyncIterator](): AsyncIterator<RecordBatch> {
    const holder: RunHolder = {}
    return closeIfDropped(this.#batches(recordBatchMaker, holder), holder)
  }

  async schema(given?: unknown): Promise<Schema> {
    refuseOptions('schema', given)
    return toArrowSchema(await this.run('schema').only())
  }

  async toTable(given?: unknown): Promise<Table> {
    refuseOptions('toTable', given)
    let schema!: TableSchema
    const batches: Batch[] = []
    const keep = (given: TableSchema): ((batch: Batch) => Batch) => {
      schema = given
      return (batch) => batch
    }
    for await (const batch of this.#batches(keep)) batches.push(batch)
    if (batches.length > 1 && batches[0].columns.some(hasDictionary)) {
      const { shareDictionaries } = await import('../arrow/share-dictionaries.ts')
      shareDictionaries(schema.fields, batches)
    }
    const arrowSchema = toArrowSchema(schema)
    return new Table(
      arrowSchema,
      batches.map((batch) => toRecordBatch(arrowSchema, batch)),
    )
  }

  async toArray<Row>(options: RowOptions = {}): Promise<Row[]> {
    const all: Row[] = []
    const breaks = new Breaks()
    for await (const { length, read } of this.#batches(await objectMaker('toArray', options))) {
      for (let row = 0; row < length; row++) {
        if (breaks.isDue(row)) await breaks.rest()
        all.push(read(row) as Row)
      }
    }
    return all
  }

  rows<Row>(options: RowOptions = {}): AsyncIterable<Row> {
    return {
      [Symbol.asyncIterator]: () => {
        const holder: RunHolder = {}
        return closeIfDropped(this.#rows<Row>(options, holder), holder)
      },
    }
  }

  toStream(format: OutputFormat, options: OutputOptions = {}): ReadableStream<Uint8Array> {
    return chunkStream(() => {
      checkOptionNames('toStream', options, OUTPUT_OPTIONS)
      return this.encode(format, options)
    })
  }

  async toResponse(format: OutputFormat, options: OutputOptions = {}): Promise<Response> {
    checkOptionNames('toResponse', options, OUTPUT_OPTIONS)
    const run = this.encode(format, options)
    const first = await run.next()
    const body = first ? chunkStream(() => run, first) : ''
    return new Response(body, { headers: { 'content-type': contentType(format) } })
  }

  async count(given?: unknown): Promise<number> {
    refuseOptions('count', given)
    return this.run('count').only()
  }

  async explain(given?: unknown): Promise<Plan> {
    refuseOptions('explain', given)
    return this.run('explain').only()
  }

  async snapshot(): Promise<string> {
    return this.run('snapshot').only()
  }

  metrics(): Metrics {
    return this.#latest?.metrics ?? noMetrics()
  }

  cursor(): string | undefined {
    return this.#paging.cursor
  }

  async *#rows<Row>(options: RowOptions, holder: RunHolder): AsyncGenerator<Row> {
    const converterFor = await objectMaker('rows', options)
    const run = this.run('rows', { rowCursors: true })
    holder.run = run
    const paging = new RowPaging(run)
    this.#paging = paging
    try {
      let convert!: (batch: Batch) => ObjectRows
      const breaks = new Breaks()
      for (let rows = await run.next(); rows; rows = await run.next()) {
        paging.places = rows.places
        paging.handed = 0
        if (rows.schema) convert = converterFor(rows.schema)
        if (!rows.batch) continue
        const { length, read } = convert(rows.batch)
        while (paging.handed < length) {
          if (breaks.isDue(paging.handed)) await breaks.rest()
          const row = read(paging.handed)
          paging.handed++
          yield row as Row
        }
      }
    } finally {
      run.close()
    }
  }

  async *#batches<T>(
    converterFor: (schema: TableSchema) => (batch: Batch) => T,
    holder: RunHolder = {},
  ): AsyncGenerator<T> {
    const run = this.run('rows')
    holder.run = run
    try {
      let convert!: (batch: Batch) => T
      for (let rows = await run.next(); rows; rows = await run.next()) {
        if (rows.schema) convert = converterFor(rows.schema)
        if (rows.batch) yield convert(rows.batch)
      }
    } finally {
      run.close()
    }
  }
}

/** A run's own cursor lies past its latest batch, and would skip the rows that a loop over objects has not reached. */
class RowPaging {
  places: RowPlaces | undefined
  /** Of the latest batch's rows. */
  handed = 0
  readonly #run: ActiveRun<unknown>

  constructor(run: ActiveRun<unknown>) {
    this.#run = run
  }

  get cursor(): string | undefined {
    const { places, handed } = this
    if (!places || handed === places.distances.length) return this.#run.cursor
    const first = parseCursor(places.cursor)
    return formatCursor({ ...first, row: first.row + places.distances[handed] })
  }
}

async function objectMaker(
  call: string,
  options: RowOptions,
): Promise<(schema: TableSchema) => (batch: Batch) => ObjectRows> {
  checkOptionNames(call, options, ROW_OPTIONS)
  const { values = 'exact', decode } = options
  checkChoice('values', values, ['exact', 'json', 'js'])
  const decoders = decode ? await import('./decode/decoders.ts') : undefined
  return (schema) => {
    const decoder = decoders?.decoderOf(schema, values, options)
    return ({ length, columns }) => ({ length, read: objectReader(schema.fields, columns, values, decoder) })
  }
}

function hasDictionary({ dictionary, children = [] }: Column): boolean {
  return dictionary !== undefined || children.some(hasDictionary)
}

function recordBatchMaker(schema: TableSchema): (batch: Batch) => RecordBatch {
  const arrowSchema = toArrowSchema(schema)
  return (batch) => toRecordBatch(arrowSchema, batch)
}

/** Reads nothing ahead. A `first` chunk comes from a run that has already started. */
function chunkStream(start: () => EncodedRun, first?: Uint8Array): ReadableStream<Uint8Array> {
  let run = first && start()
  const source: UnderlyingDefaultSource<Uint8Array> = {
    start: (controller) => first && controller.enqueue(first),
    async pull(controller) {
      run ??= start()
      const chunk = await run.next()
      if (chunk) controller.enqueue(chunk)
      else controller.close()
    },
    cancel: () => run?.close(),
  }
  return new ReadableStream(source, { highWaterMark: 0 })
}
