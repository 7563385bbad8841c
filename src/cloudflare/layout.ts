// The parameters of `/export` that name its target and lay its files out. The encoder checks their values.

import { invalidQuery } from '../base/errors.ts'
import type { OutputFormat } from '../base/options.ts'
import { parseOrders } from '../engine/plan/order-text.ts'
import { formatOfPath } from '../export/content-types.ts'
import type { LayoutOptions } from '../export/options.ts'
import { checkKey } from './access.ts'
import type { Parameters } from './parameters.ts'
import { flagOf, formatOf } from './query.ts'

const LAYOUT_PARAMETERS = ['sortBy', 'partitionBy', 'bloomFilters', 'pageBytes', 'rowGroupRows', 'compression']

export const EXPORT_PARAMETERS = ['target', 'overwrite', 'background', ...LAYOUT_PARAMETERS]

export interface ExportRequest {
  target: string
  format: OutputFormat
  overwrite: boolean | undefined
  layout: LayoutOptions
}

export function parseExport(parameters: Parameters): ExportRequest {
  const target = parameters.get('target')
  if (typeof target !== 'string') throw invalidQuery('`target` is needed: the key to write in the bucket.')
  checkKey('target', target)
  const format = formatOf(parameters) ?? chooseFormat(target)
  return { target, format, overwrite: flagOf(parameters, 'overwrite'), layout: parseLayout(parameters) }
}

function chooseFormat(target: string): OutputFormat {
  const misleading = /\.(?:tsv|gz)$/i.exec(target)
  if (!misleading) return formatOfPath(target) ?? 'ndjson'
  throw invalidQuery(
    `No output format makes a ${misleading[0]} file. Give \`target\` another ending, or set \`format\`.`,
  )
}

/** A list of columns may also be text with commas, as in the other routes. */
function parseLayout(parameters: Parameters): LayoutOptions {
  const options = Object.fromEntries(LAYOUT_PARAMETERS.map((name) => [name, parameters.get(name)]))
  for (const name of ['partitionBy', 'bloomFilters']) {
    const value = options[name]
    if (typeof value === 'string') options[name] = value.split(',').map((column) => column.trim())
  }
  if (typeof options.sortBy === 'string') options.sortBy = parseOrders(options.sortBy)
  return options
}
