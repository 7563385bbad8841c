// What a table's plan holds is charged to the client's ledger until its scan ends.

import type { Account } from '../../base/ledger.ts'
import { Lru } from '../../base/lru.ts'
import type { SourceContext } from '../table-source.ts'
import { overLimit } from './errors.ts'
import { perScan } from './files.ts'

/** The objects of one file, here and in the engine's plan, beside the characters of its path. */
const FILE_BYTES = 160
/** Its values, their texts, and the maps that find it. */
export const PARTITION_BYTES = 600
const MAX_HELD_DELETES = 256 << 20

function planAccount(context: SourceContext): Account {
  const remedy = 'Compact the table, or raise `memory`.'
  const open = (): Account => context.ledger.openAccount("The list of this table's files", remedy, context.signal)
  return perScan(context, planAccount, open)
}

/** For a data file, a delete file or a log entry. `extra` is what it holds beyond the usual. */
export function chargeFile(context: SourceContext, path: string, extra = 0): void {
  planAccount(context).charge(FILE_BYTES + path.length + extra)
}

/** One delete file serves many data files, which a scan opens side by side. What it has read, or is reading, is here. */
export function heldDeletes<Value>(context: SourceContext): {
  get(key: object): Value | undefined
  /** `url` names the file whose deletes have grown. */
  set(key: object, value: Value, bytes: number, url: string): void
} {
  const limit = Math.min(MAX_HELD_DELETES, context.ledger.stateLimit * 0.75)
  const held = perScan(context, heldDeletes, () => new Lru<object, Value>(limit))
  return {
    get: (key) => held.get(key),
    set(key, value, bytes, url) {
      const before = held.bytes
      const fits = held.set(key, value, bytes)
      planAccount(context).charge(held.bytes - before)
      if (!fits) throw overLimit(url, 'bytes of deleted rows', limit)
    },
  }
}
