import type { AvroCursor } from './cursor.ts'
import { damaged } from './limits.ts'
import type { AvroField, AvroType } from './schema.ts'

/** An int is a number and a long a bigint; a union is its branch's value. Bytes are a view of their block. */
export type AvroValue =
  null | boolean | number | bigint | string | Uint8Array | AvroValue[] | Map<string, AvroValue> | AvroRecord

export interface AvroRecord {
  [field: string]: AvroValue | undefined
}

type Reader<T> = (cursor: AvroCursor) => T

/** Fields named in `skip` are passed over, at any depth. */
export function recordReader(fields: AvroField[], skip: readonly string[]): Reader<AvroRecord> {
  const kept = fields.map(({ name }) => !skip.includes(name))
  const readers = fields.map(({ type }, at) => (kept[at] ? makeReader(type, skip) : makeSkipper(type)))
  return (cursor) => {
    cursor.spend(fields.length)
    const record: AvroRecord = {}
    for (let at = 0; at < fields.length; at++) {
      const value = readers[at](cursor)
      if (kept[at]) record[fields[at].name] = value as AvroValue
    }
    return record
  }
}

function makeReader(type: AvroType, skip: readonly string[]): Reader<AvroValue> {
  switch (type.kind) {
    case 'null':
      return () => null
    case 'boolean':
      return (cursor) => choose([false, true], cursor.byte())
    case 'int':
      return (cursor) => cursor.int()
    case 'long':
      return (cursor) => cursor.long()
    case 'float':
      return (cursor) => cursor.float()
    case 'double':
      return (cursor) => cursor.double()
    case 'string':
      return (cursor) => cursor.string()
    case 'bytes':
      return (cursor) => cursor.take(cursor.size())
    case 'fixed':
      return (cursor) => cursor.take(type.size)
    case 'enum':
      return (cursor) => choose(type.symbols, cursor.int())
    case 'union':
      return unionReader(type.branches.map((branch) => makeReader(branch, skip)))
    case 'record':
      return recordReader(type.fields, skip)
    case 'array':
      return arrayReader(makeReader(type.item, skip))
    case 'map':
      return mapReader(makeReader(type.item, skip))
  }
}

/** Makes no value, which is most of the cost of a manifest's statistics. */
function makeSkipper(type: AvroType): Reader<unknown> {
  switch (type.kind) {
    case 'long':
      return (cursor) => cursor.varint()
    case 'string':
    case 'bytes':
      return (cursor) => cursor.pass(cursor.size())
    case 'union':
      return unionReader(type.branches.map(makeSkipper))
    case 'record': {
      const fields = type.fields.map((field) => makeSkipper(field.type))
      return (cursor) => {
        cursor.spend(fields.length)
        for (const field of fields) field(cursor)
      }
    }
    case 'array': {
      const item = makeSkipper(type.item)
      return (cursor) => {
        for (let count = cursor.items(); count > 0; count = cursor.items()) while (count-- > 0) item(cursor)
      }
    }
    default:
      return makeReader(type, [])
  }
}

function unionReader<T>(branches: Reader<T>[]): Reader<T> {
  return (cursor) => choose(branches, cursor.zigzag())(cursor)
}

function arrayReader<T>(item: Reader<T>): Reader<T[]> {
  return (cursor) => {
    const items: T[] = []
    for (let count = cursor.items(); count > 0; count = cursor.items()) while (count-- > 0) items.push(item(cursor))
    return items
  }
}

export function mapReader<T>(value: Reader<T>): Reader<Map<string, T>> {
  const entries = arrayReader((cursor): [string, T] => [cursor.string(), value(cursor)])
  return (cursor) => new Map(entries(cursor))
}

function choose<T>(choices: T[], index: number): T {
  if (index < 0 || index >= choices.length) throw damaged('a value is not among those of its type')
  return choices[index]
}
