// Aggregates over a window's frames, on the accumulators of GROUP BY. Each distinct frame is a group.

import { isValid } from '../../arrow/bitmap.ts'
import { concatColumns } from '../../arrow/concat.ts'
import { listRows } from '../../arrow/row-lists.ts'
import { columnBytes } from '../../arrow/size.ts'
import { Digits } from '../../arrow/sort-key.ts'
import { takeColumn } from '../../arrow/take.ts'
import type { Column } from '../../arrow/types.ts'
import type { Accumulator, State } from '../aggregate/accumulator.ts'
import { createAccumulator, dropNulls, listArguments } from '../aggregate/functions.ts'
import { fillBuckets, NO_ROW, takeOrNull } from './rows.ts'
import type { FrameWork, Spans } from './window-layout.ts'
import { sumByPrefixes } from './window-sums.ts'

/** An accumulator is given this many rows at a time. */
const BLOCK_ROWS = 1 << 16
/** Frames of up to this many rows on average are added up row by row. */
const SHORT_FRAME = 12
/** The functions whose state is small, and does not depend on the order in which states are merged. */
const MERGES_FREELY = /^(count|sum|avg|min|max|arg_|var_|stddev_|sem|covar_|corr|regr_)/

export async function aggregateSpans(work: FrameWork, frames: Spans[]): Promise<Column> {
  const direct = sumByPrefixes(work, frames) ?? slideExtremes(work, frames)
  if (direct) return direct
  const { length } = frames[0].starts
  // Peers share a frame, and often a whole partition does.
  const isNew = (place: number): boolean =>
    place === 0 ||
    frames.some(({ starts, ends }) => starts[place] !== starts[place - 1] || ends[place] !== ends[place - 1])
  const firsts = new Uint32Array(length)
  const groups = new Uint32Array(length)
  let count = 0
  let total = 0
  for (let place = 0; place < length; groups[place++] = count - 1) {
    if (!isNew(place)) continue
    firsts[count++] = place
    for (const { starts, ends } of frames) total += Math.max(0, ends[place] - starts[place])
  }
  const pick = (edges: Int32Array): Int32Array => new Int32Array(count).map((_, group) => edges[firsts[group]])
  const distinct = frames.map(({ starts, ends }) => ({ starts: pick(starts), ends: pick(ends) }))
  const { call } = work
  const merges =
    total > SHORT_FRAME * length && MERGES_FREELY.test(call.function) && !call.distinct && !call.orderBy?.length
  const results = await (merges ? mergeFrames(work, distinct, length) : addUpFrames(work, distinct))
  return takeColumn(call.type, results, groups)
}

/**
 * `min` and `max` of frames that never move back. A queue has the frame's rows that no later one beats, the best first.
 * Undefined for any other function or frames.
 */
function slideExtremes(
  { call, args: [column], passes }: FrameWork,
  [{ starts, ends }, cut]: Spans[],
): Column | undefined {
  if (cut || !/^(min|max)$/.test(call.function)) return undefined
  const digits = new Digits({ type: call.type, column, descending: call.function === 'max' })
  const [queue, best] = [new Uint32Array(starts.length), new Uint32Array(starts.length)]
  for (let place = 0, head = 0, tail = 0, next = 0; place < starts.length; place++) {
    if (starts[place] < starts[Math.max(0, place - 1)] || ends[place] < next) return undefined
    for (; next < ends[place]; next++) {
      if (!isValid(column, next) || passes?.[next] === 0) continue
      while (tail > head && digits.compare(next, digits, queue[tail - 1]) < 0) tail--
      queue[tail++] = next
    }
    while (head < tail && queue[head] < starts[place]) head++
    best[place] = head < tail ? queue[head] : NO_ROW
  }
  return takeOrNull(call.type, column, best)
}

/** Adds the rows at some places to some groups. */
function update(
  { call, args, passes }: FrameWork,
  accumulator: Accumulator,
  places: Uint32Array,
  groups: Int32Array,
  size: number,
): void {
  const kept = passes ? places.filter((place) => passes[place]) : places
  const types = listArguments(call).map(({ type }) => type)
  const rows = { groups: passes ? groups.filter((_, at) => passes[places[at]]) : groups, size }
  accumulator.update(
    ...dropNulls(
      call,
      rows,
      args.map((column, at) => takeColumn(types[at], column, kept)),
    ),
  )
}

/** Gives each frame all its rows. A few frames share an accumulator, so that a median holds only their rows at once. */
async function addUpFrames(work: FrameWork, frames: Spans[]): Promise<Column> {
  const results: Column[] = []
  const kept = work.openAccount()
  const { length } = frames[0].starts
  for (let first = 0, end = 0; first < length; first = end) {
    let rows = 0
    for (; end < length && rows < BLOCK_ROWS; end++) {
      for (const { starts, ends } of frames) rows += Math.max(0, ends[end] - starts[end])
    }
    const account = work.openAccount()
    account.charge(8 * rows)
    const places = new Uint32Array(rows)
    const groups = new Int32Array(rows)
    for (let frame = first, to = 0; frame < end; frame++) {
      for (const { starts, ends } of frames) {
        for (let place = starts[frame]; place < ends[frame]; place++, to++) {
          places[to] = place
          groups[to] = frame - first
        }
      }
    }
    const accumulator = createAccumulator(work.call, account)
    for (let at = 0; at < rows; at += BLOCK_ROWS) {
      update(work, accumulator, places.subarray(at, at + BLOCK_ROWS), groups.subarray(at, at + BLOCK_ROWS), end - first)
      await work.rest()
    }
    results.push(accumulator.finish(end - first))
    account.free()
    kept.charge(columnBytes(results[results.length - 1]))
  }
  kept.close()
  return concatColumns(work.call.type, results)
}

/**
 * A segment tree, built and used a level at a time. Each level has the states of runs of rows twice as long as the level
 * below, and a span takes at most two of them: those at its ends that the next level's runs do not cover.
 */
async function mergeFrames(work: FrameWork, frames: Spans[], length: number): Promise<Column> {
  const size = frames[0].starts.length
  const accounts = [work.openAccount()]
  const result = createAccumulator(work.call, accounts[0])
  /** Adds some nodes of the current level to some groups. The lowest level's nodes are the rows. */
  let add = (to: Accumulator, nodes: Uint32Array, groups: Int32Array, count: number): void =>
    update(work, to, nodes, groups, count)
  for (let width = length, isLeft = true; isLeft; width = Math.ceil(width / 2)) {
    isLeft = false
    for (const { starts, ends } of frames) {
      for (let first = 0; first < size; first += BLOCK_ROWS) {
        const nodes = new Uint32Array(2 * BLOCK_ROWS)
        const groups = new Int32Array(nodes.length)
        let count = 0
        for (let frame = first; frame < Math.min(size, first + BLOCK_ROWS); frame++) {
          if (starts[frame] < ends[frame] && starts[frame] & 1) {
            nodes[count] = starts[frame]++
            groups[count++] = frame
          }
          if (starts[frame] < ends[frame] && ends[frame] & 1) {
            nodes[count] = --ends[frame]
            groups[count++] = frame
          }
          starts[frame] >>= 1
          ends[frame] >>= 1
          isLeft ||= starts[frame] < ends[frame]
        }
        add(result, nodes.subarray(0, count), groups.subarray(0, count), size)
        await work.rest()
      }
    }
    const level = createAccumulator(work.call, accounts[accounts.push(work.openAccount()) - 1])
    const parents = Math.ceil(width / 2)
    for (let first = 0; first < width; first += BLOCK_ROWS) {
      const nodes = listRows(first, Math.min(width, first + BLOCK_ROWS))
      add(
        level,
        nodes,
        new Int32Array(nodes).map((node) => node >> 1),
        parents,
      )
    }
    add = prepareMerging(level.state(parents), parents)
    if (accounts.length > 2) accounts.splice(1, 1)[0].free()
  }
  const column = result.finish(size)
  for (const account of accounts) account.free()
  return column
}

/** A node's state may be any number of rows. */
function prepareMerging({ groups: owners, types, columns }: State, width: number) {
  const { starts, rows } = fillBuckets(owners, width)
  return (to: Accumulator, nodes: Uint32Array, groups: Int32Array, size: number): void => {
    let count = 0
    for (let at = 0; at < nodes.length; at++) count += starts[nodes[at] + 1] - starts[nodes[at]]
    const chosen = new Uint32Array(count)
    const targets = new Int32Array(count)
    for (let at = 0, next = 0; at < nodes.length; at++) {
      for (let row = starts[nodes[at]]; row < starts[nodes[at] + 1]; row++, next++) {
        chosen[next] = rows[row]
        targets[next] = groups[at]
      }
    }
    to.merge(
      { groups: targets, size },
      columns.map((column, at) => takeColumn(types[at], column, chosen)),
    )
  }
}
