import { countBits } from '../../arrow/bitmap.ts'
import { toDoubles } from '../../arrow/doubles.ts'
import { KeyTable } from '../../arrow/key-table.ts'
import { scalarAt } from '../../arrow/scalar.ts'
import type { DataType, Field, TableSchema } from '../../arrow/types.ts'
import { Account } from '../../base/ledger.ts'
import { RowSelection } from '../../base/row-selection.ts'
import type { FileRef } from '../../io/types.ts'
import type { SourceContext } from '../table-source.ts'
import { damaged } from '../tables/errors.ts'
import { cached } from '../tables/files.ts'
import { matchById } from '../tables/locate.ts'
import { heldDeletes } from '../tables/memory.ts'
import { PATH_FIELD } from './delete-index.ts'

const POSITION_FIELD: Field = {
  name: 'pos',
  type: { kind: 'int', bits: 64, signed: true },
  nullable: false,
  fieldId: 2147483545,
}
const PATH_TYPE: DataType = { kind: 'binary' }
/** The most that a position takes, as a run of its own in a selection. */
const POSITION_BYTES = 16

interface Positions {
  byPath: Map<string, RowSelection>
  bytes: number
}

/** The rows that a position delete file takes from the data file that was recorded as `path`. */
export async function deletedPositions(ref: FileRef, path: string, context: SourceContext): Promise<RowSelection> {
  const held = heldDeletes<Promise<Positions>>(context)
  const hold = (bytes: number): void => held.set(ref, reading, bytes, ref.url)
  const load = (): Promise<Positions> => readPositions(ref, hold, context)
  const known = held.get(ref)
  const reading =
    known ?? cached(context, { name: 'iceberg positions', files: [ref], load, countBytes: ({ bytes }) => bytes })
  if (!known) hold(0)
  const { byPath, bytes } = await reading
  hold(bytes)
  return byPath.get(path) ?? RowSelection.NONE
}

async function readPositions(ref: FileRef, hold: (bytes: number) => void, context: SourceContext): Promise<Positions> {
  const { url } = ref
  const choose = ({ fields }: TableSchema): { columns: string[]; types: Record<string, string> } => {
    const [path, position] = [PATH_FIELD, POSITION_FIELD].map((wanted) => {
      const found = matchById(wanted, fields) ?? fields.find(({ name }) => name === wanted.name)
      if (!found) throw damaged(url, `this position delete file has no column "${wanted.name}"`)
      return found.name
    })
    return { columns: [path, position], types: { [path]: 'binary', [position]: 'int64' } }
  }
  const account = new Account()
  const paths = new KeyTable([PATH_TYPE], account)
  /** By the id of the path. */
  const lists: number[][] = []
  let rows = 0
  for await (const { batch } of context.readParquet(ref, choose)) {
    const { length, columns } = batch
    const positions = toDoubles(POSITION_FIELD.type, columns[1])
    const hasNulls = columns.some(({ validity }) => validity && countBits(validity, length) < length)
    if (hasNulls || !addPositions(lists, paths.add([columns[0]]), positions))
      throw damaged(url, 'a position delete has no path or no position')
    rows += length
    hold(POSITION_BYTES * rows + account.bytes)
  }
  const [texts] = paths.keys()
  account.free()
  const readPath = (id: number): string => new TextDecoder().decode(scalarAt(PATH_TYPE, texts, id) as Uint8Array)
  // They should be sorted already, but not every writer does so.
  const byPath = new Map(lists.map((list, id) => [readPath(id), RowSelection.ofRows(new Float64Array(list).sort())]))
  return { byPath, bytes: POSITION_BYTES * rows + 2 * (texts.values?.length ?? 0) }
}

/** False if a position is negative. */
function addPositions(lists: number[][], ids: Int32Array, positions: Float64Array): boolean {
  for (let row = 0; row < ids.length; row++) {
    if (positions[row] < 0) return false
    if (ids[row] === lists.length) lists.push([])
    lists[ids[row]].push(positions[row])
  }
  return true
}
