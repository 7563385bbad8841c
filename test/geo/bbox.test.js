import { parseWhere, scan } from 'parquet-fetch'
import { describe, expect, test } from 'vitest'
import { mayHoldMatch } from '../../src/geo/box.ts'
import { seeded } from '../engine/queries/random-tables.ts'
import { writtenByDuckDb } from '../formats/parquet/duckdb.ts'
import { geoFile, idsWhere } from './support.js'
import { wkb } from './wkb.js'

const ROWS = 720
const ids = Array.from({ length: ROWS }, (_, id) => id)
const BOX = 'struct<xmin: float32, ymin: float32, xmax: float32, ymax: float32>'
const covering = { bbox: Object.fromEntries(['xmin', 'ymin', 'xmax', 'ymax'].map((side) => [side, ['box', side]])) }

/** Short lines from west to east, with nulls and empty lines among them. */
const boxes = ids.map((id) => {
  const [x, y] = [id * 0.499 - 180, ((id * 37) % 160) - 80.1]
  return id % 50 === 7 ? null : id % 50 === 9 ? [] : [x, y, x + 0.7, y + 3]
})
const geometries = boxes.map(
  (box) => box && wkb({ type: 'LineString', coordinates: box.length ? [box.slice(2), box.slice(0, 2)] : [] }),
)
const sides = boxes.map((box) => box && (box.length ? box : new Array(4).fill(Number.NaN)).map(Math.fround))
const columns = { id: ['int32', ids], geometry: ['binary', geometries] }
const covered = await geoFile({ ...columns, box: [BOX, sides] }, { covering }, { rowGroupRows: 60 })

function meets([xmin, ymin, xmax, ymax], [west, south, east, north]) {
  const spans =
    west <= east
      ? [[west, east]]
      : [
          [west, Infinity],
          [-Infinity, east],
        ]
  return ymin <= north && ymax >= south && spans.some(([from, to]) => xmin <= to && xmax >= from)
}

const groupsRead = async (rows) =>
  (await rows.explain()).files.flatMap((file) => file.rowGroups).filter((group) => !group.skipped)

test("is exact on each geometry's box, whatever the covering's rounding", async () => {
  const random = seeded(1)
  const corner = () => random.pick(boxes.filter((box) => box?.length))
  // Row groups end at these, so that a box which only touches meets their statistics at the very edge.
  const touching = [119, 179, 239, 299].map((id) => [boxes[id][2], -90, boxes[id][2], 90])
  const others = Array.from({ length: 12 }, () => [corner()[2], -60, corner()[0], Math.abs(corner()[1])])
  for (const $bbox of [...touching, ...others]) {
    const inside = (id) => meets(boxes[id], $bbox)
    const present = ids.filter((id) => boxes[id])
    expect(await idsWhere(covered, { geometry: { $bbox } }), `${$bbox}`).toEqual(present.filter(inside))
    expect(await idsWhere(covered, { $not: { geometry: { $bbox } } })).toEqual(present.filter((id) => !inside(id)))
  }
})

test("a covering's statistics skip row groups, and its values are never read", async () => {
  const read = await groupsRead(
    scan(covered, { columns: ['id'], where: parseWhere('geometry BBOX (175, -90, -175, 90)') }),
  )
  expect(read.map((group) => group.index)).toEqual([0, 11])
  expect(read[0].columns.filter((column) => column.read.length).map(({ column }) => column)).toEqual(['id', 'geometry'])
})

test('a later file without the covering keeps its rows, and an export of both claims no covering', async () => {
  const both = [covered, await geoFile(columns)]
  const where = { geometry: { $bbox: [0, -90, 3, 90] } }
  const once = await idsWhere(covered, where)
  expect(await idsWhere(both, where)).toEqual([...once, ...once])
  const copy = await (await scan(both).toResponse('parquet')).blob()
  expect(await idsWhere(copy, where)).toEqual([...once, ...once])
})

test('native geospatial statistics skip row groups', async () => {
  const select =
    "SELECT i::INTEGER AS id, format('POINT({} {})', i / 100, i % 7)::GEOMETRY AS geometry FROM range(6144) t(i)"
  const file = new Blob([await writtenByDuckDb(select, ", ROW_GROUP_SIZE 2048, GEOPARQUET_VERSION 'NONE'")])
  const where = { geometry: { $bbox: [30, 0, 30.1, 1] } }
  expect(await idsWhere(file, where)).toEqual([3003, 3004, 3010])
  expect((await groupsRead(scan(file, { where }))).map((group) => group.index)).toEqual([1])
})

describe("GeoArrow's encodings", () => {
  const XY = 'struct<x: float64, y: float64>'

  test('points are pruned by their own coordinates', async () => {
    const file = await geoFile(
      { id: ['int32', ids], geometry: [XY, ids.map((id) => [id, 1])] },
      { encoding: 'point' },
      { rowGroupRows: 60 },
    )
    const where = { geometry: { $bbox: [100, 0, 101, 1] } }
    expect(await idsWhere(file, where)).toEqual([100, 101])
    expect(await groupsRead(scan(file, { where }))).toHaveLength(1)
  })

  test('polygons are filtered and decoded', async () => {
    const coordinates = [
      [
        [0, 0],
        [4, 0],
        [4, 4],
        [0, 0],
      ],
    ]
    const file = await geoFile({ geometry: [`list<list<${XY}>>`, [coordinates, [], null]] }, { encoding: 'polygon' })
    const rows = await scan(file, { where: { geometry: { $bbox: [0, 3, 1, 5] } } }).toArray({ decode: true })
    expect(rows).toEqual([{ geometry: { type: 'Polygon', coordinates } }])
  })
})

test.each([
  [{ geometry: { $bbox: [1, 2, 3] } }, /four numbers/],
  [{ geometry: { $bbox: [0, 5, 1, 4] } }, /south at most north/],
  [{ geometry: { $bbox: [0, 0, Number.NaN, 1] } }, /four numbers/],
  [{ id: { $bbox: [0, 0, 1, 1] } }, /"id" is int32, and \$bbox takes a geometry/],
])('%j is INVALID_QUERY', async (where, message) => {
  await expect(idsWhere(covered, where)).rejects.toMatchObject({
    code: 'INVALID_QUERY',
    message: expect.stringMatching(message),
  })
})

describe('curved edges', () => {
  const shapes = [
    // It peaks at 67.8 degrees north.
    {
      type: 'LineString',
      coordinates: [
        [-45, 60],
        [45, 60],
      ],
    },
    {
      type: 'LineString',
      coordinates: [
        [170, -50],
        [-170, -50],
      ],
    },
    {
      type: 'Polygon',
      coordinates: [
        [
          [0, 80],
          [120, 80],
          [-120, 80],
          [0, 80],
        ],
      ],
    },
    { type: 'Point', coordinates: [0, 10] },
  ]
  const corners = [
    [-45, 60, 45, 60],
    [-170, -50, 170, -50],
    [-120, 80, 120, 80],
    [0, 10, 0, 10],
  ]
  const table = {
    id: ['int32', [0, 1, 2, 3]],
    geometry: ['binary', shapes.map((shape) => wkb(shape))],
    box: [BOX, corners],
  }

  test.each([
    [[-1, 67, 1, 67.7], [0]],
    [[-1, 67.9, 1, 70], []],
    [[175, -51, 179, -50.2], [1]],
    [[-179, -51, -175, -50.2], [1]],
    [[0, -51, 10, -49], []],
    [[150, 89, 160, 89.5], [2]],
    [[-1, 9, 1, 11], [3]],
  ])('reach into %j, though the covering and the statistics hold only vertices', async ($bbox, expected) => {
    for (const edges of ['spherical', 'vincenty']) {
      const file = await geoFile(table, { covering, edges }, { rowGroupRows: 1 })
      expect(await idsWhere(file, { geometry: { $bbox } })).toEqual(expected)
    }
  })

  test('widen statistics only as far as an edge within them can curve', () => {
    const bounds = { xmin: -45, ymin: 50, xmax: 45, ymax: 60 }
    const mayHold = (ymin, ymax) => mayHoldMatch(bounds, { sought: { xmin: 0, xmax: 1, ymin, ymax }, flattening: 0 })
    expect([mayHold(67.7, 70), mayHold(67.9, 70), mayHold(40, 49)]).toEqual([true, false, false])
  })
})
