// Turns levels into the validity and offsets of a leaf and of the structs and lists around it.

import { bitmapBytes, copyBits } from '../../../../arrow/bitmap.ts'
import { childFields } from '../../../../arrow/storage.ts'
import type { Column } from '../../../../arrow/types.ts'
import { BATCH, type Heap } from '../../../../base/kernel.ts'
import type { Leaf } from '../../types.ts'
import { PageFault } from '../failure.ts'
import { grown, trimmed } from './buffers.ts'
import type { HybridReader } from './hybrid.ts'

/** One depth of the column. */
interface Layer {
  nullable: boolean
  /** The lists around it. A repetition level up to this starts a new slot. */
  repetition: number
  /** The definition level from which there is a slot, and that from which it is not null. */
  exists: number
  valid: number
  length: number
  /** A set bit for each null, as far as there are any. */
  nulls: Uint8Array
  nullCount: number
  /** Only a list has them. */
  offsets: Int32Array | undefined
  items: number
  /** The newest list has items, and so may go on. */
  isOpen: boolean
}

const repetitions = new Int32Array(BATCH)
const definitions = new Int32Array(BATCH)

export class Nesting {
  readonly #leaf: Leaf
  readonly #layers: Layer[] = []

  constructor(leaf: Leaf) {
    this.#leaf = leaf
    let { decodedType: type, nullable } = leaf
    for (let repetition = 0, exists = 0, valid = 0; ; ) {
      if (nullable) valid++
      const offsets = type.kind === 'list' ? new Int32Array(1) : undefined
      const empty = { length: 0, nulls: new Uint8Array(0), nullCount: 0, items: 0, isOpen: false }
      this.#layers.push({ nullable, repetition, exists, valid, offsets, ...empty })
      const [child] = childFields(type)
      if (child === undefined) break
      if (offsets) {
        repetition++
        exists = ++valid
      }
      ;({ type, nullable } = child)
    }
  }

  get rows(): number {
    return this.#layers[0].length
  }

  /** Passes over `count` definition levels, and returns how many of them have a value. */
  skip(definition: HybridReader | undefined, count: number): number {
    if (definition === undefined) return count
    const { maxDefinition } = this.#leaf
    let values = 0
    for (let done = 0; done < count; done += BATCH) {
      const levels = readLevels(definition, Math.min(BATCH, count - done), maxDefinition)
      values += levels.length - definition.source.heap.routines.markNulls(levels.length, maxDefinition)
    }
    return values
  }

  /** Adds `count` levels of each kind that the leaf has, and returns how many of them have a value. */
  append(repetition: HybridReader | undefined, definition: HybridReader | undefined, count: number): number {
    const { maxDefinition, maxRepetition } = this.#leaf
    const innermost = this.#layers[this.#layers.length - 1]
    const before = innermost.length - innermost.nullCount
    for (let done = 0; done < count; done += BATCH) {
      const length = Math.min(BATCH, count - done)
      if (repetition) repetitions.set(readLevels(repetition, length, maxRepetition))
      const levels = definition && readLevels(definition, length, maxDefinition)
      if (repetition && levels) definitions.set(levels)
      const allDefined = !definition || definition.lowest === maxDefinition
      for (const layer of this.#layers) {
        if (allDefined && layer.repetition === maxRepetition) layer.length += length
        else {
          layer.nulls = grown(layer.nulls, bitmapBytes(layer.length + length))
          if (definition && !repetition) addFlatSlots(layer, definition.source.heap, length)
          else if (layer.offsets) addLists(layer, layer.offsets, length)
          else addSlots(layer, length)
        }
      }
    }
    return innermost.length - innermost.nullCount - before
  }

  /** `values` gets the leaf's slots, valid where they have a value: a required leaf has none below a null struct. */
  finish(values: (slots: Column) => Column): Column {
    let column: Column | undefined
    for (let depth = this.#layers.length - 1; depth >= 0; depth--) {
      const layer = this.#layers[depth]
      const { length, offsets } = layer
      const validity = validityOf(layer)
      column = column ? { length, children: [column] } : values({ length, validity })
      if (validity && layer.nullable && (column.children || column.values)) column.validity = validity
      if (offsets) {
        offsets[length] = layer.items
        column.offsets = trimmed(offsets, length + 1)
      }
    }
    return column as Column
  }
}

function readLevels(reader: HybridReader, count: number, maxLevel: number): Int32Array {
  const levels = reader.read(count)
  if (reader.highest > maxLevel) throw inconsistent()
  return levels
}

/** The definition levels are the heap's batch. */
function addFlatSlots(layer: Layer, { routines, stage }: Heap, count: number): void {
  layer.nullCount += routines.markNulls(count, layer.valid)
  copyBits(stage, 0, layer.nulls, layer.length, count)
  layer.length += count
}

function addSlots(layer: Layer, count: number): void {
  const { nulls, repetition, exists, valid } = layer
  let slot = layer.length
  for (let i = 0; i < count; i++) {
    if (repetitions[i] > repetition || definitions[i] < exists) continue
    if (definitions[i] < valid) {
      nulls[slot >> 3] |= 1 << (slot & 7)
      layer.nullCount++
    }
    slot++
  }
  layer.length = slot
}

function addLists(layer: Layer, known: Int32Array, count: number): void {
  const offsets = grown(known, layer.length + count + 1)
  const { nulls, repetition, exists, valid } = layer
  let { length: slot, items, isOpen } = layer
  for (let i = 0; i < count; i++) {
    const definition = definitions[i]
    if (repetitions[i] > repetition) {
      // DuckDB repeats a null array's levels once for each item that it would have had.
      if (isOpen !== definition > valid) throw inconsistent()
      if (isOpen && repetitions[i] === repetition + 1) items++
      continue
    }
    isOpen = definition > valid
    if (definition < exists) continue
    if (definition < valid) {
      nulls[slot >> 3] |= 1 << (slot & 7)
      layer.nullCount++
    }
    offsets[slot++] = items
    if (isOpen) items++
  }
  Object.assign(layer, { offsets, length: slot, items, isOpen })
}

function validityOf({ length, nulls, nullCount }: Layer): Uint8Array | undefined {
  if (nullCount === 0) return undefined
  const validity = new Uint8Array(bitmapBytes(length))
  validity.set(nulls.subarray(0, validity.length))
  for (let i = 0; i < validity.length; i++) validity[i] = ~validity[i]
  validity[validity.length - 1] &= 0xff >> (-length & 7)
  return validity
}

function inconsistent(): Error {
  return new PageFault('it has inconsistent levels')
}
