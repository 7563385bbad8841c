// Options whose column names are checked against the type of a row. Without one, any name passes.

import type { AggregateFunction, Bin, Order, TimeBucket } from '../engine/query.ts'
import type { ColumnName, ColumnValue, WhereOf } from '../filter/typed-where.ts'

type OneOrMore<T> = T | readonly T[]

export interface TypedQuery<Row> {
  columns?: readonly ColumnName<Row>[]
  where?: WhereOf<Row>
  /** Needs `limit`. */
  orderBy?: OneOrMore<Order & { column: ColumnName<Row> }>
}

export interface AggregateQuery {
  /** Without it, all rows are one group. */
  groupBy?: OneOrMore<string | { column: string; as?: string } | TimeBucket | Bin>
  /** Without it, the result is the distinct keys. */
  select?: Readonly<Record<string, AggregateFunction>>
  /** Names columns of the result. Default: ascending keys. */
  orderBy?: OneOrMore<Order>
}

export type GroupKey<Row> = ColumnName<Row> | (({ as?: string } | TimeBucket | Bin) & { column: ColumnName<Row> })
export type Measures<Row> = Readonly<Record<string, CheckedFunction<AggregateFunction, ColumnName<Row>>>>

type CheckedFunction<Call, Name> = { [Operator in keyof Call]: Operator extends '$count' ? Name | '*' : Name }

export interface TypedAggregate<Row, Key = GroupKey<Row>, Select = Measures<Row>, ResultName = string> {
  where?: WhereOf<Row>
  groupBy?: OneOrMore<Key>
  select?: Select
  orderBy?: OneOrMore<Order & { column: ResultName }>
}

/** A row of an aggregate's result, as `values: 'exact'` gives it. */
export type AggregateRow<Row, Key, Select> = Flatten<
  { [Each in Key as KeyName<Each>]: KeyValue<Row, Each> } & {
    -readonly [Name in keyof Select]: MeasureValue<Row, Select[Name]>
  }
>

type Flatten<T> = { [Name in keyof T]: T[Name] } & {}

type KeyName<Key> = Key extends { as: infer Name extends string }
  ? Name
  : Key extends { column: infer Name extends string }
    ? Name
    : Key & string

type KeyValue<Row, Key> = Key extends { width: number }
  ? number | null
  : ColumnValue<Row, Key extends { column: infer Name } ? Name : Key>

/** Over no values, all but a count are null. A sum of numbers is a bigint where the column holds integers. */
type MeasureValue<Row, Call> = Call extends { $count: unknown } | { $countDistinct: unknown }
  ? bigint
  : Call extends { $avg: unknown }
    ? number | null
    : Call extends { $sum: infer Name }
      ? ColumnValue<Row, Name> | (number extends ColumnValue<Row, Name> ? bigint : never) | null
      : ColumnValue<Row, Call[keyof Call]> | null
