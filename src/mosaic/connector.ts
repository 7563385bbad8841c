import { joinBytes } from '../base/bytes.ts'
import { invalidQuery } from '../base/errors.ts'
import { checkOptionNames, type OptionNames } from '../base/known-options.ts'
import { quiet } from '../base/quiet.ts'
import type { Client, Connection, ConnectOptions } from '../client/types.ts'

export interface MosaicOptions extends ConnectOptions {
  /** Default: a client of its own, with default settings. */
  client?: Client
}

/** What Mosaic's `databaseConnector` takes. */
export interface MosaicConnector {
  query(query: { type: 'exec'; sql: string }, options?: { signal?: AbortSignal }): Promise<void>
  /** Gives the bytes of an Arrow IPC stream. */
  query(query: { type?: 'arrow'; sql: string }, options?: { signal?: AbortSignal }): Promise<Uint8Array>
  /** Where Mosaic's tables are, for SQL of your own. */
  readonly connection: Connection
  /** Drops those tables, and closes the client if it is the connector's own. */
  close(): Promise<void>
}

const MOSAIC_OPTIONS: OptionNames<MosaicOptions> = { client: true, tables: true, addresses: true }

export function buildConnector(options: MosaicOptions, createClient: () => Client): MosaicConnector {
  checkOptionNames('mosaicConnector', options, MOSAIC_OPTIONS)
  const { client = createClient(), tables, addresses } = options
  const connection = client.connect({ tables, addresses })

  let isWarm = false

  /** Has the code that writes Arrow arrive while Mosaic's first statement opens its files. */
  function warmUp(): void {
    if (!isWarm) quiet(new Response(client.sql('SELECT 1').toStream('arrow')).arrayBuffer())
    isWarm = true
  }

  async function query(
    { type = 'arrow', sql }: { type?: string; sql: string },
    { signal }: { signal?: AbortSignal } = {},
  ): Promise<unknown> {
    if (type === 'exec') {
      warmUp()
      return connection.exec(sql, { signal })
    }
    if (type !== 'arrow') throw invalidQuery(`A Mosaic query is of the type 'arrow' or 'exec', and not '${type}'.`)
    // A Response's body would put a TypeError in the place of an error that comes after the first chunk.
    const reader = connection.sql(sql, { signal }).toStream('arrow').getReader()
    const chunks: Uint8Array[] = []
    for (let step = await reader.read(); !step.done; step = await reader.read()) chunks.push(step.value)
    return joinBytes(chunks)
  }

  return {
    query: query as MosaicConnector['query'],
    connection,
    close: () => (options.client ? connection.close() : client.close()),
  }
}
