import { compareBytes, scalarAt } from '../../arrow/scalar.ts'
import type { Field, TableSchema } from '../../arrow/types.ts'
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
  const lists = new Map<string, number[]>()
  let bytes = 0
  for await (const { fields, batch } of context.readParquet(ref, choose)) {
    bytes += POSITION_BYTES * batch.length
    let last: Uint8Array | undefined
    let list: number[] = []
    for (let row = 0; row < batch.length; row++) {
      const path = scalarAt(fields[0].type, batch.columns[0], row) as Uint8Array | null
      const position = Number(scalarAt(fields[1].type, batch.columns[1], row) ?? -1)
      if (!path || position < 0) throw damaged(url, 'a position delete has no path or no position')
      if (!last || compareBytes(last, path) !== 0) {
        const text = new TextDecoder().decode(path)
        if (!lists.has(text)) bytes += 2 * text.length
        list = lists.get(text) ?? []
        lists.set(text, list)
        last = path
      }
      list.push(position)
    }
    hold(bytes)
  }
  // They should be sorted already, but not every writer does so.
  const byPath = new Map(
    Array.from(lists, ([path, list]) => [path, RowSelection.ofRows(Float64Array.from(list).sort())]),
  )
  return { byPath, bytes }
}
