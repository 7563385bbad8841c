// Seeded random tables, each with a model of its values that is built without the code under test.

import fc from 'fast-check'
import { columnOf } from '../../src/arrow/build.ts'
import { childFields } from '../../src/arrow/storage.ts'
import { parseType } from '../../src/arrow/type-names.ts'
import type { Column, DataType, Field, Scalar, TableSchema } from '../../src/arrow/types.ts'
import { type ValuePreset, valueReader } from '../../src/arrow/values.ts'

export type Value = Scalar | string | null | Value[]

export const TYPES = `null; bool; int8; uint8; int16; uint16; int32; uint32; int64; uint64; float16; float32; float64;
  decimal(9,2); decimal(38,10); decimal(70,5); date; time(s); time(ms); time(us); time(ns); timestamp(s);
  timestamp(ms, UTC); timestamp(us); timestamp(ns, Europe/Berlin); duration(s); duration(ns); interval; string; binary;
  binary(3); binary(8); list<string>; list<null>; list<list<int64>>; list<bool, 3>; list<string, 2>;
  map<string, int32>; struct<a: string, b: struct<c: bool, d: list<decimal(9,2)>>, e: null>;
  list<struct<a: map<int32, string>, b: interval>>`
  .split(';')
  .map((name) => name.trim())

export function fieldOf(type: string, name = 'v'): Field {
  return { name, type: parseType(type), nullable: true }
}

export function schemaOf(...fields: Field[]): TableSchema {
  return { fields, metadata: new Map() }
}

export function intervalOf(months: number, days: number, nanos: bigint): Uint8Array {
  const view = new DataView(new ArrayBuffer(16))
  view.setInt32(0, months, true)
  view.setInt32(4, days, true)
  view.setBigInt64(8, nanos, true)
  return new Uint8Array(view.buffer)
}

function present(type: DataType): fc.Arbitrary<Value> {
  const int = (bits: number, signed = true) =>
    fc.bigInt(signed ? -(2n ** BigInt(bits - 1)) : 0n, 2n ** BigInt(signed ? bits - 1 : bits) - 1n)
  switch (type.kind) {
    case 'null':
      return fc.constant(null)
    case 'bool':
      return fc.boolean()
    case 'int':
      return type.bits === 64
        ? fc.oneof(int(64, type.signed), int(40, type.signed))
        : int(type.bits, type.signed).map(Number)
    case 'float':
      return type.bits === 64 ? fc.double() : type.bits === 32 ? fc.float() : fc.integer({ min: -2048, max: 2048 })
    case 'decimal':
      return fc.bigInt(1n - 10n ** BigInt(type.precision), 10n ** BigInt(type.precision) - 1n)
    case 'date':
      return fc.integer()
    case 'time': {
      const ticks = fc.bigInt(0n, 86_400n * { s: 1n, ms: 1000n, us: 10n ** 6n, ns: 10n ** 9n }[type.unit] - 1n)
      return type.unit === 's' || type.unit === 'ms' ? ticks.map(Number) : ticks
    }
    case 'timestamp':
    case 'duration':
      return fc.oneof(int(type.unit === 's' ? 53 : 64), int(45))
    case 'interval':
      return fc.tuple(fc.nat(), fc.nat(), fc.nat()).map(([m, d, ms]) => intervalOf(m, d, BigInt(ms) * 1_000_000n))
    case 'string':
      return fc.oneof(
        fc.string({ maxLength: 200, size: 'max' }),
        fc.string(),
        fc.string({ unit: 'binary' }),
        fc.string({ unit: 'binary-ascii' }),
      )
    case 'binary':
      return fc.uint8Array()
    case 'fixedBinary':
      return fc.uint8Array({ minLength: type.size, maxLength: type.size })
    case 'struct':
      return fc.tuple(...type.fields.map(valueOfField))
    case 'fixedList':
      return fc.array(valueOfField(type.item), { minLength: type.size, maxLength: type.size })
    default:
      return fc.array(valueOfField(childFields(type)[0]), { maxLength: 3 })
  }
}

function valueOfField(field: Field): fc.Arbitrary<Value> {
  return field.nullable ? fc.option(present(field.type), { freq: 5 }) : present(field.type)
}

export function sampleValues(field: Field, length: number, seed: number): Value[] {
  return length === 0 ? [] : fc.sample(valueOfField(field), { numRuns: length, seed })
}

/** A struct's value is an array of its fields' values. An encoded column's null rows get keys that point nowhere. */
export function build(type: DataType, values: Value[], encoded = false): Column {
  const column: Column = { length: values.length }
  if (values.includes(null)) {
    const validity = new Uint8Array(Math.ceil(values.length / 8))
    for (const [row, value] of values.entries()) if (value !== null) validity[row >> 3] |= 1 << (row % 8)
    column.validity = validity
  }
  const rows = values as (Value[] | null)[]
  if (type.kind === 'struct') {
    const children = type.fields.map((field, i) =>
      build(
        field.type,
        rows.map((row) => row?.[i] ?? null),
        encoded,
      ),
    )
    return { ...column, children }
  }
  if (type.kind === 'fixedList') {
    const items = rows.flatMap((row) => row ?? Array(type.size).fill(null))
    return { ...column, children: [build(type.item.type, items, encoded)] }
  }
  if (type.kind === 'list' || type.kind === 'map') {
    const offsets = new Int32Array(rows.length + 1)
    for (const [i, row] of rows.entries()) offsets[i + 1] = offsets[i] + (row?.length ?? 0)
    return {
      ...column,
      offsets,
      children: [
        build(
          childFields(type)[0].type,
          rows.flatMap((row) => row ?? []),
          encoded,
        ),
      ],
    }
  }
  if (!encoded || type.kind === 'null') return columnOf(type, values as Scalar[])
  const entries = values.filter((value) => value !== null).reverse()
  let next = entries.length
  const keys = Int32Array.from(values, (value) => (value === null ? -7 : --next))
  return { ...column, values: keys, dictionary: columnOf(type, entries as Scalar[]) }
}

export function read(field: Field, column: Column, preset: ValuePreset = 'exact'): unknown[] {
  const reader = valueReader(field, column, preset)
  return Array.from({ length: column.length }, (_, row) => reader(row))
}
