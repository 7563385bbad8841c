import { buildConnector, type MosaicConnector, type MosaicOptions } from '../mosaic/connector.ts'
import { createClient } from './node.ts'

export type { MosaicConnector, MosaicOptions }

/**
 * Makes a connector that answers Mosaic's queries.
 * @example
 * coordinator().databaseConnector(mosaicConnector())
 */
export function mosaicConnector(options: MosaicOptions = {}): MosaicConnector {
  return buildConnector(options, createClient)
}
