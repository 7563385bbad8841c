// The parameters of `/export` that lay its files out. `write` checks their values.

import { parseOrders } from '../engine/plan/order-text.ts'
import type { WriteOptions } from '../write/write.ts'
import type { Parameters } from './parameters.ts'

export const LAYOUT_PARAMETERS = ['sortBy', 'partitionBy', 'bloomFilters', 'pageBytes', 'rowGroupRows', 'compression']

/** A list of columns may also be text with commas, as in the other routes. */
export function parseLayout(parameters: Parameters): WriteOptions {
  const options = Object.fromEntries(LAYOUT_PARAMETERS.map((name) => [name, parameters.get(name)]))
  for (const name of ['partitionBy', 'bloomFilters']) {
    const value = options[name]
    if (typeof value === 'string') options[name] = value.split(',').map((column) => column.trim())
  }
  if (typeof options.sortBy === 'string') options.sortBy = parseOrders(options.sortBy)
  return options
}
