import type { Chart } from './chart.ts'

/** The dashboard over the sample of rides. `rows` is the FROM and WHERE of the rows that match the filter. */
export function dashboardOf(rows: string): Chart[] {
  const select = (key: string, value: string, order: string): string =>
    `SELECT ${key} AS key, ${value} AS value\n${rows}\nGROUP BY 1 ORDER BY ${order}`
  return [
    {
      statement: select("date_trunc('day', pickup)", 'sum(fare + tip)', '1'),
      kind: 'line',
      steps: { unit: 'day', isCount: true },
      keyLabel: 'day',
      valueLabel: 'takings',
    },
    {
      statement: select('hour(pickup)', 'median(fare)', '1'),
      kind: 'columns',
      keyLabel: 'hour',
      valueLabel: 'median fare',
    },
    {
      statement: select('zone', '100 * count(*) FILTER (tip > 0) / count(*)', '2 DESC'),
      kind: 'bars',
      keyLabel: 'zone',
      valueLabel: '% who tip',
    },
    {
      statement: select('least(floor(km), 20)::INT', 'count(*)', '1'),
      kind: 'columns',
      keyLabel: 'km',
      valueLabel: 'rides',
    },
  ]
}
