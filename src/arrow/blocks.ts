// Takes columns through the kernel's loops, a block at a time. A copy in and out costs a tenth of a loop in JavaScript.

import { type ArrayType, allocate } from '../base/free.ts'
import { BATCH, MAX_KEPT_BYTES, STAGE_BYTES } from '../base/kernel.ts'
import type { KeyArguments, Routines } from '../base/routines.ts'
import { firstWhere } from '../base/search.ts'
import { giveBackWorkspace, keepWorkspace, takeWorkspace, type Workspace } from '../base/workspace.ts'
import { bytesOf } from './storage.ts'
import type { Keys, Values } from './types.ts'

/** The stage is three lanes of input and one of output. */
export const LANE_BYTES = STAGE_BYTES / 4
export const OUT = 3 * LANE_BYTES

/** An array, and the bytes that a row takes in it: an eighth in a bitmap. */
export type Lane = readonly [values: Values | undefined, rowBytes: number]

export interface Blocks {
  /** How many rows there are, or else those that are selected, ascending. The batch then has a block of them. */
  rows: number | Uint32Array
  inputs: Lane[]
  /** Gets what the routine gives for each row. */
  output?: Lane
  /** Every block can read it and change it. */
  table?: Values
}

/** Is given a block's rows: how many, the one at which the lanes start or else -1, and how many came before. */
export type RunBlock = (routines: Routines, count: number, base: number, done: number) => void

let shared: Workspace | undefined

/** A workspace that holds this table at its start. Loops never pause, so they need not give it back. */
export function holdTable(table: Values = new Uint8Array(0)): Workspace {
  shared ??= keepWorkspace()
  const workspace = table.byteLength > MAX_KEPT_BYTES ? takeWorkspace(table.byteLength) : shared
  workspace.reserve(table.byteLength)
  if (workspace !== shared) giveBackWorkspace(workspace)
  workspace.bytes.set(bytesOf(table), workspace.start)
  return workspace
}

export function runBlocks({ rows, inputs, output, table }: Blocks, run: RunBlock, workspace = holdTable(table)): void {
  const { routines, stage, batch } = workspace
  const selection = typeof rows === 'number' ? undefined : rows
  const length = selection?.length ?? (rows as number)
  const span = (LANE_BYTES / Math.max(output?.[1] ?? 1, ...inputs.map(([, rowBytes]) => rowBytes))) & ~7
  const [bytes, out] = [inputs.map(([values]) => values && bytesOf(values)), output?.[0] && bytesOf(output[0])]
  for (let done = 0, count = 0; done < length; done += count) {
    // A bitmap is copied in whole bytes.
    const base = selection ? selection[done] & ~7 : done
    count = Math.min(BATCH, span, length - done)
    if (selection && selection[done + count - 1] >= base + span) count = countBelow(selection, done, count, base + span)
    const end = selection ? selection[done + count - 1] + 1 : done + count
    if (selection) batch.set(selection.subarray(done, done + count))
    for (let lane = 0; lane < inputs.length; lane++) {
      const [source, rowBytes] = [bytes[lane], inputs[lane][1]]
      if (source) stage.set(source.subarray(base * rowBytes, Math.ceil(end * rowBytes)), lane * LANE_BYTES)
    }
    run(routines, count, selection ? base : -1, done)
    if (output) out?.set(stage.subarray(OUT, OUT + count * output[1]), done * output[1])
  }
}

function countBelow(rows: Uint32Array, first: number, count: number, end: number): number {
  return firstWhere(count, (at) => rows[first + at] >= end)
}

/** Fills `out`, which has an item for each row. */
export function mapBlocks<T extends Values>(out: T, inputs: Lane[], run: RunBlock): T {
  runBlocks({ rows: out.length, inputs, output: [out, out.BYTES_PER_ELEMENT] }, run)
  return out
}

/** Overwrites `rows` with those that `keep` leaves in the batch. */
export function narrowBlocks(
  blocks: Blocks & { rows: Uint32Array },
  keep: (routines: Routines, count: number, base: number) => number,
): Uint32Array {
  const workspace = holdTable(blocks.table)
  const batch = new Uint32Array(workspace.batch.buffer, workspace.batch.byteOffset, BATCH)
  let kept = 0
  const run: RunBlock = (routines, count, base) => {
    const left = keep(routines, count, base)
    blocks.rows.set(batch.subarray(0, left), kept)
    kept += left
  }
  runBlocks(blocks, run, workspace)
  return blocks.rows.subarray(0, kept)
}

/** For a loop over dictionary keys into a table of so many entries, the last of which stands for null if there is a `validity`. */
export function describeKeys(
  keys: Keys,
  validity: Uint8Array | undefined,
  entries: number,
): { inputs: Lane[]; args: KeyArguments } {
  const inputs: Lane[] = [
    [keys, keys.BYTES_PER_ELEMENT],
    [validity, 1 / 8],
  ]
  return { inputs, args: [keys.BYTES_PER_ELEMENT, validity !== undefined, Math.max(0, entries - 1)] }
}

/** Gives the table's entry for the key of each row. */
export function gatherByKey<T extends Int32Array | Float64Array>(
  table: T,
  keys: Keys,
  validity: Uint8Array | undefined,
  rows: Blocks['rows'],
): T {
  const out = allocate(table.constructor as unknown as ArrayType<T>, typeof rows === 'number' ? rows : rows.length)
  const { inputs, args } = describeKeys(keys, validity, table.length)
  const [workspace, step] = [holdTable(table), out.BYTES_PER_ELEMENT]
  const run: RunBlock = (routines, count, base) => routines.gatherByKey(count, base, ...args, workspace.start, step)
  runBlocks({ rows, inputs, output: [out, step] }, run, workspace)
  return out
}

/** Adds the rows of each key to `counts`, and gives the first row of each that had none. */
export function tallyKeys(
  counts: Int32Array,
  keys: Keys,
  validity: Uint8Array | undefined,
  rows: Blocks['rows'],
): Uint32Array {
  const workspace = holdTable(counts)
  const places = workspace.words(workspace.stage.byteOffset + OUT, BATCH)
  const firsts = new Uint32Array(Math.min(counts.length, typeof rows === 'number' ? rows : rows.length))
  const { inputs, args } = describeKeys(keys, validity, counts.length)
  let found = 0
  const run: RunBlock = (routines, count, base, done) => {
    const more = routines.tallyKeys(count, base, ...args, base < 0 ? done : base)
    firsts.set(places.subarray(0, more), found)
    found += more
  }
  runBlocks({ rows, inputs }, run, workspace)
  counts.set(workspace.words(workspace.start, counts.length))
  return firsts.subarray(0, found)
}
