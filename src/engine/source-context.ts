import { expandColumn } from '../arrow/expand.ts'
import type { Admit } from '../base/ledger.ts'
import type { IoSession } from '../io/types.ts'
import type { DataFile, SourceContext } from '../sources/table-source.ts'
import { ScanAttempt } from './attempt.ts'
import { ScanMetrics } from './metrics.ts'
import { scanRows } from './operations/rows.ts'
import { overridesOf } from './plan/schema-resolution.ts'
import { Table } from './plan/table.ts'
import type { Engine } from './types.ts'

/** A source may read many files side by side, so each gets little read-ahead, in small batches. */
const CONSUMER = { readAheadBytes: 8 << 20, segmentBytes: 4 << 20, batchBytes: () => 1 << 20, borrowsBatches: false }

/** What a source may use of a scan. It reads its own Parquet files with this very engine, on the scan's session. */
export function sourceContextOf(engine: Engine, session: IoSession, signal: AbortSignal, admit: Admit): SourceContext {
  // One listener for all reads, since Node warns of more than ten.
  const reads = new Set<() => void>()
  signal.addEventListener('abort', () => {
    for (const end of reads) end()
  })
  const sourceContext: SourceContext = {
    session,
    signal,
    ledger: engine.memory,
    shared: new Map(),
    cache: engine.caches ? engine.memory.cache : undefined,
    async *readParquet(ref, choose) {
      const file: DataFile = { ref, format: 'parquet', partition: new Map() }
      const controller = new AbortController()
      const end = (): void => controller.abort(signal.reason)
      // A Blob holds bytes that the source has fetched already, so reading it is no request of the scan's.
      const io = ref.blob ? engine.io.session({ signal }) : session
      const shared = { engine, controller, session: io, sourceContext, metrics: new ScanMetrics() }
      const attempt = new ScanAttempt({ ...shared, options: {}, types: new Map(), admit, revalidate: true })
      reads.add(end)
      try {
        const options = choose((await attempt.open(file)).schema)
        const source = { schema: undefined, partitionFields: [], files: async () => [file] }
        const request = { entries: [], source, options, types: overridesOf(options), consumer: CONSUMER }
        const table = await Table.open({ attempt, request })
        const named = [...options.columns.map((name) => table.column(name).field), ...table.addedFields]
        const fields = [...new Set(named)]
        const filter = options.where && (await (await import('./plan/filters.ts')).lowerWhere(table, options.where))
        for await (const { value } of scanRows(table, { kind: 'scan', table: 0, fields, filter })) {
          if (!value.batch) continue
          const columns = value.batch.columns.map((column, at) => expandColumn(fields[at].type, column))
          yield { fields, batch: { length: value.batch.length, columns } }
        }
      } finally {
        reads.delete(end)
        end()
      }
    },
  }
  return sourceContext
}
