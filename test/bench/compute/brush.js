// A dashboard of four charts over `trips`. A brush on `total` moves, and each move redraws all of them.

export const MOVES = Array.from({ length: 10 }, (_, move) => [8 + move, 22 + 2 * move])

export const CHARTS = [
  { key: { column: 'distance', width: 0.5 }, sql: 'floor(distance * 2) / 2' },
  { key: { column: 'tip', width: 0.5 }, sql: 'floor(tip * 2) / 2' },
  { key: { column: 'origin' }, sql: 'origin' },
  { key: { column: 'pickup', unit: 'day' }, sql: 'pickup::DATE' },
]

export const BRUSH_COLUMNS = ['total', ...CHARTS.map(({ key }) => key.column)]
