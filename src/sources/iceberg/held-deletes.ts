import { Lru } from '../../base/lru.ts'
import { inWorkerd } from '../../base/runtime.ts'
import type { SourceContext } from '../table-source.ts'
import { perScan } from '../tables/files.ts'

/** The deleted positions and keys that one scan holds at once. A Cloudflare Worker has 128 MB in all. */
export function maxHeldBytes(): number {
  return (inWorkerd() ? 24 : 256) << 20
}

/** One delete file serves many data files, which a scan opens side by side. What it has read, or is reading, is here. */
export function heldDeletes<Value>(context: SourceContext): Lru<unknown, Value> {
  return perScan(context, heldDeletes, () => new Lru(maxHeldBytes()))
}
