// Column names and filters that are checked against the type of a row. Without one, any name passes.

import type { Literal, Operators, Where } from './types.ts'

export type AnyRow = Record<string, unknown>

/** A column of `Row`, or a field within its structs and their lists, to a depth that stops a type which holds itself. */
export type ColumnName<Row, Depth extends unknown[] = []> = string extends keyof Row
  ? string
  : {
      [Name in keyof Row & string]: Name | (Depth['length'] extends 4 ? never : FieldName<Name, Row[Name], Depth>)
    }[keyof Row & string]

type FieldName<Parent extends string, Value, Depth extends unknown[]> = Value extends Literal
  ? never
  : Value extends readonly (infer Item)[]
    ? Depth['length'] extends 4
      ? never
      : FieldName<Parent, Item, [...Depth, 0]>
    : Value extends object
      ? `${Parent}.${ColumnName<Value, [...Depth, 0]>}`
      : never

/** The type of the column or field that a name stands for. */
export type ColumnValue<Row, Name> = Row extends null | undefined
  ? null
  : Row extends readonly (infer Item)[]
    ? ColumnValue<Item, Name>[]
    : Name extends keyof Row
      ? Exclude<Row[Name], undefined> | (undefined extends Row[Name] ? null : never)
      : Name extends `${infer Head extends keyof Row & string}.${infer Rest}`
        ? ColumnValue<Row[Head], Rest>
        : unknown

export type WhereOf<Row> = string extends keyof Row ? Where : CheckedWhere<ColumnName<Row>>

type CheckedWhere<Name extends string> = { readonly [Column in Name]?: Literal | null | Operators } & {
  readonly $and?: readonly CheckedWhere<Name>[]
  readonly $or?: readonly CheckedWhere<Name>[]
  readonly $not?: CheckedWhere<Name>
}
