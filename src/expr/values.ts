// Computes the values of expressions, a column at a time.

import { bitmapBytes, countBits, getBit, isValid, newBitmap, setBit } from '../arrow/bitmap.ts'
import { columnOf, nullColumn } from '../arrow/build.ts'
import { expandColumn } from '../arrow/expand.ts'
import { listRows } from '../arrow/row-lists.ts'
import { sliceColumn } from '../arrow/slice.ts'
import { dictionaryKeys, isNested } from '../arrow/storage.ts'
import { takeColumn } from '../arrow/take.ts'
import { takeAscending } from '../arrow/take-dense.ts'
import { freeColumns } from '../arrow/transfer.ts'
import type { Column, DataType } from '../arrow/types.ts'
import { conditionBuilder, type Narrow, withoutRows } from './conditions.ts'
import { entryComputer } from './entries.ts'
import type { Call, Evaluate, Expr, Frame } from './expr.ts'
import type { Builder, FunctionTable, Kernel } from './function.ts'
import { isLogic, isVolatile, usedColumns } from './walk.ts'

/** For a single row, conditions need not load the code that makes them quick. */
export function valueBuilder(functions: FunctionTable, hasManyRows = true): Builder {
  const building = { pending: [] as Promise<unknown>[], buildValue }
  const builder: Builder = { ...building, buildCondition: conditionBuilder(hasManyRows ? building : { buildValue }) }

  function buildValue(expr: Expr): Evaluate {
    const { type } = expr
    if (expr.kind === 'column') return (frame) => selected(type, frame.columns.get(expr.name) as Column, frame)
    const evaluate = buildPlain(expr)
    if (isVolatile(expr)) return evaluate
    const [sole, ...others] = usedColumns(expr)
    if (!sole) return repeated(type, evaluate)
    return others.length > 0 ? evaluate : byEntry(...sole, type, evaluate)
  }

  function buildPlain(expr: Expr): Evaluate {
    const { type } = expr
    if (expr.kind === 'constant')
      return () => (expr.value === null ? nullColumn(type, 1) : columnOf(type, [expr.value]))
    if (expr.kind !== 'call' || isLogic(expr)) return truthValues(builder.buildCondition(expr))
    return functions[expr.name].build?.(expr, builder) ?? buildKernel(expr)
  }

  function buildKernel(call: Call): Evaluate {
    const entry = functions[call.name]
    const args = call.args.map(buildValue)
    let kernel = entry.kernel?.(call)
    if (kernel instanceof Promise) building.pending.push(kernel.then((loaded) => (kernel = loaded)))
    return (frame) => {
      const { length } = frame.selection ?? frame
      const columns = args.map((arg) => arg(frame))
      if (entry.takesNulls) return (kernel as Kernel)(columns, length, undefined)
      const validity = columns.reduce<Uint8Array | undefined>(
        (bits, arg) => bothSet(bits, arg.validity, length),
        undefined,
      )
      const out = (kernel as Kernel)(columns, length, validity)
      const result = validity ? { ...out, validity: bothSet(validity, out.validity, length) } : out
      freeColumns(columns, [result, ...frame.columns.values()])
      return result
    }
  }

  return builder
}

/** An absent bitmap counts as all set. */
export function bothSet(a: Uint8Array | undefined, b: Uint8Array | undefined, length: number): Uint8Array | undefined {
  if (!a || !b || a === b) return a ?? b
  const out = new Uint8Array(bitmapBytes(length))
  for (let i = 0; i < out.length; i++) out[i] = a[i] & b[i]
  return out
}

/** A list of the frame's selected rows that the caller may overwrite. */
export function selectedRows(frame: Frame): Uint32Array {
  return frame.selection?.slice() ?? listRows(0, frame.length)
}

function selected(type: DataType, values: Column, { selection }: Frame): Column {
  if (type.kind === 'null') return nullColumn(type, (selection ?? values).length)
  if (!selection || selection.length === values.length) return values
  const [first] = selection
  const isRun = selection[selection.length - 1] - first === selection.length - 1
  return isRun ? sliceColumn(type, values, first, first + selection.length) : takeAscending(type, values, selection)
}

/** Computes a constant when a row first asks for it, since it may be an error. */
function repeated(type: DataType, evaluate: Evaluate): Evaluate {
  let single: Column | undefined
  return (frame) => {
    const { length } = frame.selection ?? frame
    if (length > 0) single ??= expandColumn(type, evaluate({ length: 1, columns: new Map() }))
    if (!single || !isValid(single, 0)) return nullColumn(type, length)
    if (!isEncodable(type)) return takeColumn(type, single, new Uint32Array(length))
    single.validity = undefined
    return { length, values: new Uint8Array(length), dictionary: single }
  }
}

function isEncodable(type: DataType): boolean {
  return !isNested(type) && type.kind !== 'bool' && type.kind !== 'null'
}

function truthValues(narrow: Narrow): Evaluate {
  return (frame) => {
    const holding = narrow(frame, selectedRows(frame), true)
    const others = withoutRows(selectedRows(frame), holding)
    const failing = others.length > 0 ? narrow(frame, others, false) : others
    const { length } = frame.selection ?? frame
    const mark = (rows: Uint32Array, bits: Uint8Array): Uint8Array => {
      const { selection } = frame
      for (let i = 0, at = 0; i < rows.length; i++) {
        if (selection) while (selection[at] < rows[i]) at++
        setBit(bits, selection ? at : rows[i])
      }
      return bits
    }
    const values = mark(holding, newBitmap(length))
    if (holding.length + failing.length === length) return { length, values }
    return { length, values, validity: mark(failing, values.slice()) }
  }
}

/** For an expression of one column: where that is encoded, so is the result, with the same keys if it can. */
function byEntry(name: string, from: DataType, type: DataType, evaluate: Evaluate): Evaluate {
  const compute = entryComputer(name, from, (frame) => {
    const values = expandColumn(type, evaluate(frame))
    const { validity, ...dictionary } = values
    return { values, dictionary, nulls: validity ? values.length - countBits(validity, values.length) : 0 }
  })
  return (frame) => {
    const input = frame.columns.get(name) as Column
    if (!input.dictionary) return evaluate(frame)
    const { result, keys } = compute(input, frame.selection)
    const { values, dictionary, nulls } = result
    const rows = selected(from, { ...input, values: keys }, frame)
    const last = values.length - 1
    const keepsNulls = rows.validity ? nulls === 1 && !isValid(values, last) : nulls === 0
    if (keepsNulls && isEncodable(type)) return { ...rows, dictionary }
    const places = placesOfRows(rows, last)
    if (!isEncodable(type)) return takeColumn(type, values, places)
    const out: Column = { length: rows.length, values: new Int32Array(places.buffer), dictionary }
    if (nulls > 0) out.validity = takeColumn({ kind: 'null' }, values, places).validity
    return out
  }
}

function placesOfRows(rows: Column, placeOfNull: number): Uint32Array {
  const { length, validity } = rows
  const places = new Uint32Array(length)
  places.set(dictionaryKeys(rows).subarray(0, length))
  if (validity) for (let row = 0; row < length; row++) if (!getBit(validity, row)) places[row] = placeOfNull
  return places
}
