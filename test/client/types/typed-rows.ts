import { aggregate, createClient, open, parseWhere, type ScanOptionsOf, scan, type WhereOf } from 'parquet-fetch'
import { openStore, write } from 'parquet-fetch/store'
import { expectTypeOf } from 'vitest'

interface Trip {
  id: bigint
  pickup: Date
  tags: string[]
  stops: { place: string }[]
  fare: number
  driver: { name: string; car: { seats: number } } | null
  note?: string
}
const url = 'trips.parquet'
const dataset = await open(url)

// Rows have the type that the scan was given, unless the call names another.
expectTypeOf(await scan<Trip>(url).toArray()).toEqualTypeOf<Trip[]>()
expectTypeOf(dataset.scan<Trip>().rows()).toEqualTypeOf<AsyncIterable<Trip>>()
expectTypeOf(await scan<Trip>(url).toArray<{ id: string }>({ values: 'json' })).toEqualTypeOf<{ id: string }[]>()
const untyped = await scan(url, { columns: ['any'] }).toArray()
expectTypeOf(untyped).toEqualTypeOf<Record<string, unknown>[]>()
expectTypeOf(await aggregate<{ n: bigint }>(url, { select: { n: { $count: '*' } } }).toArray()).toEqualTypeOf<
  { n: bigint }[]
>()
await write(await openStore('memory://x/'), 'a.parquet', scan<Trip>(url))

scan<Trip>(url, {
  columns: ['id', 'note', 'driver', 'driver.car.seats'],
  where: { tags: { $contains: 'a' }, $or: [{ id: { $in: [1, 2n] } }, { $not: { 'driver.name': null } }] },
  orderBy: [{ column: 'pickup', direction: 'desc' }, { column: 'id' }],
  limit: 10,
  unionByName: true,
})

const constant = {
  columns: ['id', 'pickup'],
  where: { $and: [{ id: { $in: [1, 2] } }] },
  orderBy: [{ column: 'id', direction: 'asc' }],
} as const
scan<Trip>(url, constant)
scan(url, constant)
dataset.scan(constant)
aggregate(url, { groupBy: ['id', { column: 'pickup', unit: 'day' }] } as const)

const where: WhereOf<Trip> = { $and: [parseWhere<Trip>('id > 5'), { note: 'a' }] }
const options: ScanOptionsOf<Trip> = { where }
createClient().scan<Trip>(url, options)
scan<Trip>(url, { where: parseWhere<Trip>('id > 5') })
scan(url, { where: parseWhere<Trip>('id > 5') })
scan(url, { where })

type Tree = { value: number; parent: Tree }
scan<Tree>(url, { columns: ['parent.parent.value'] })

// @ts-expect-error: no such column
scan<Trip>(url, { columns: ['idd'] })
// @ts-expect-error: no such column, in a dataset's scan
dataset.scan<Trip>({ columns: ['idd'] })
// @ts-expect-error: no such field
scan<Trip>(url, { columns: ['driver.age'] })
// @ts-expect-error: the items of this list have no fields
scan<Trip>(url, { columns: ['tags.length'] })
// @ts-expect-error: nor into a date
scan<Trip>(url, { columns: ['pickup.getTime'] })
// @ts-expect-error: no such column in a filter
scan<Trip>(url, { where: { id: 1, idd: 1 } })
// @ts-expect-error: nor deep in one
scan<Trip>(url, { where: { $or: [{ id: 1 }, { $not: { id: 1, idd: 1 } }] } })
// @ts-expect-error: no such operator
scan<Trip>(url, { where: { id: { $gt: 1, $greater: 1 } } })
// @ts-expect-error: an operator without its dollar sign
scan<Trip>(url, { where: { id: { gt: 1 } } })
// @ts-expect-error: `$in` takes an array
scan<Trip>(url, { where: { id: { $in: 1 } } })
// @ts-expect-error: no such column to order by
scan<Trip>(url, { orderBy: { column: 'idd' }, limit: 1 })
// @ts-expect-error: no such direction
scan<Trip>(url, { orderBy: { column: 'id', direction: 'down' }, limit: 1 })
// @ts-expect-error: an aggregate has no cursor
aggregate(url, { groupBy: ['id'] }).cursor()

// A typed dataset checks names, and an aggregate's rows follow from its keys and measures.
const trips = await open<Trip>(url)
expectTypeOf(await trips.scan({ take: [5, 7n] }).toArray()).toEqualTypeOf<Trip[]>()
trips.scan({ columns: ['stops.place'], where: { 'stops.place': { $contains: 'airport' } } })
const perDay = trips.aggregate({
  where: { id: { $gt: 5 } },
  groupBy: ['driver.name', { column: 'pickup', unit: 'day', as: 'day' }, { column: 'fare', width: 5 }],
  select: { n: { $count: '*' }, mean: { $avg: 'fare' }, total: { $sum: 'fare' }, last: { $max: 'id' } },
  orderBy: { column: 'n', direction: 'desc' },
  limit: 10,
})
expectTypeOf((await perDay.toArray())[0]).toEqualTypeOf<{
  'driver.name': string | null
  day: Date
  fare: number | null
  n: bigint
  mean: number | null
  total: number | bigint | null
  last: bigint | null
}>()
expectTypeOf(await trips.aggregate({ groupBy: 'note' }).toArray()).toEqualTypeOf<{ note: string | null }[]>()
expectTypeOf(await trips.aggregate({ select: { n: { $count: 'id' } } }).toArray()).toEqualTypeOf<{ n: bigint }[]>()
const counted = { select: { n: { $count: '*' } } } as const
expectTypeOf(await trips.aggregate<{ n: number }>(counted).toArray()).toEqualTypeOf<{ n: number }[]>()
expectTypeOf(await dataset.aggregate<{ n: number }>(counted).toArray()).toEqualTypeOf<{ n: number }[]>()
expectTypeOf(await dataset.aggregate(counted).toArray()).toEqualTypeOf<Record<string, unknown>[]>()

// @ts-expect-error: no such column in a typed dataset
trips.scan({ columns: ['idd'] })
// @ts-expect-error: no such field in a list
trips.scan({ columns: ['stops.plaice'] })
// @ts-expect-error: no such key
trips.aggregate({ groupBy: ['idd'] })
// @ts-expect-error: no such column to sum
trips.aggregate({ select: { total: { $sum: 'faer' } } })
// @ts-expect-error: nor where the result is named
trips.aggregate<{ total: number }>({ select: { total: { $sum: 'faer' } } })
// @ts-expect-error: no such column in the result
trips.aggregate({ groupBy: ['id'], orderBy: { column: 'fare' } })
// @ts-expect-error: an aggregate takes no positions
trips.aggregate({ groupBy: ['id'], take: [1] })
