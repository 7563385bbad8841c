import { listRows } from '../../arrow/row-lists.ts'
import { takeAscending } from '../../arrow/take-dense.ts'
import type { Batch, Column, Field } from '../../arrow/types.ts'
import type { Frame } from '../../expr/expr.ts'
import type { Window } from '../plan/policy.ts'

/** The most rows in a frame that an operator makes from what it holds. */
export const FRAME_ROWS = 1 << 17

export function makeFrame(fields: readonly Pick<Field, 'name'>[], rows: Batch & Pick<Frame, 'selection'>): Frame {
  const { length, selection } = rows
  return { length, selection, columns: new Map(fields.map(({ name }, at) => [name, rows.columns[at]])) }
}

/** The selected rows of these columns. Without a selection nothing is copied. */
export function takeSelected(fields: readonly Field[], { length, columns, selection }: Frame): Batch {
  const take = ({ name, type }: Field): Column => {
    const column = columns.get(name) as Column
    return selection ? takeAscending(type, column, selection) : column
  }
  return { length: selection?.length ?? length, columns: fields.map(take) }
}

/** The selected rows from one rank up to another. */
export function sliceFrame(frame: Frame, from: number, to: number): Frame {
  if (from === 0 && to >= (frame.selection ?? frame).length) return frame
  return { ...frame, selection: frame.selection?.subarray(from, to) ?? listRows(from, to) }
}

/** The rows of a window. It asks for no frame past its end. */
export async function* cutFrames(frames: AsyncIterable<Frame>, { offset, limit }: Window): AsyncGenerator<Frame> {
  let seen = 0
  for await (const frame of frames) {
    const { length } = frame.selection ?? frame
    if (seen + length > offset)
      yield sliceFrame(frame, Math.max(0, offset - seen), Math.min(length, offset + limit - seen))
    seen += length
    if (seen >= offset + limit) return
  }
}
