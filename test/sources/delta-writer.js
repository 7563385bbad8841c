// Writes Delta tables for tests, from the protocol and with no code of the reader's. DuckDB writes the Parquet.
//
//   const table = new DeltaWriter({ id: 'long' })
//   table.commit({ add: await table.data('SELECT 1::BIGINT AS id') })
//   table.files   // bytes by path below the table's folder
import { randomUUID } from 'node:crypto'
import { writtenByDuckDb } from '../formats/parquet/duckdb.ts'
import { framed, vectorOf } from './roaring-writer.ts'

export const FIRST_TIME = Date.parse('2025-01-01T00:00:00Z')
export const HOUR = 3_600_000
/** Those of `deltaEvents` and `paimonEvents`. */
export const LIVE_IDS = [...Array(400).keys()].filter((id) => id % 7 !== 0)
const Z85 = '0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#'
const VECTOR = { storageType: 'TEXT', pathOrInlineDv: 'TEXT', offset: 'INT', sizeInBytes: 'INT', cardinality: 'BIGINT' }
const TEXTS = 'MAP(TEXT, TEXT)'
const ADD = { path: 'TEXT', partitionValues: TEXTS, size: 'BIGINT', modificationTime: 'BIGINT', deletionVector: VECTOR }
const OTHER_ACTIONS = {
  protocol: { minReaderVersion: 'INT', readerFeatures: ['TEXT'] },
  metaData: {
    id: 'TEXT',
    schemaString: 'TEXT',
    partitionColumns: ['TEXT'],
    configuration: TEXTS,
    format: { provider: 'TEXT' },
  },
  sidecar: { path: 'TEXT', sizeInBytes: 'BIGINT' },
}

export const logPath = (version, suffix = 'json') => `_delta_log/${String(version).padStart(20, '0')}.${suffix}`
const lines = (actions) => Buffer.from(actions.map((action) => `${JSON.stringify(action)}\n`).join(''))
const quoted = (value) => `'${JSON.stringify(value).replaceAll("'", "''")}'`

function z85(bytes) {
  const padded = Buffer.concat([bytes], Math.ceil(bytes.length / 4) * 4)
  const digits = (at) => [4, 3, 2, 1, 0].map((power) => Z85[Math.floor(padded.readUInt32BE(at) / 85 ** power) % 85])
  return Array.from({ length: padded.length / 4 }, (_, group) => digits(4 * group).join('')).join('')
}

/** `fields` maps names to types, or to `[type, metadata]`. */
export function struct(fields) {
  const fieldOf = (name, [type, metadata = {}]) => ({ name, type, nullable: true, metadata })
  return { type: 'struct', fields: Object.entries(fields).map(([name, type]) => fieldOf(name, [type].flat())) }
}

export class DeltaWriter {
  files = {}
  version = -1
  id = randomUUID()
  engineInfo = 'delta-rs:py-1.5.0'
  #live = new Map()
  #state = {}
  #added = 0

  constructor(fields, { features = [], ...metadata } = {}) {
    this.commit({ protocol: { minReaderVersion: 3, readerFeatures: features } }, this.metaData(fields, metadata))
  }

  metaData(fields, { partitionColumns = [], configuration = {} } = {}) {
    const schemaString = JSON.stringify(struct(fields))
    return { metaData: { id: this.id, format: { provider: 'parquet' }, schemaString, partitionColumns, configuration } }
  }

  /** Writes a data file, and gives its `add`. `options` are DuckDB's. */
  async data(select, { path = `${randomUUID()}.parquet`, stats, options, ...rest } = {}) {
    const modificationTime = FIRST_TIME + this.#added++
    this.files[path] = await writtenByDuckDb(select, options)
    const add = { path: encodeURI(path), size: this.files[path].length, modificationTime, partitionValues: {} }
    return { ...add, stats: typeof stats === 'object' ? JSON.stringify(stats) : stats, ...rest }
  }

  /** The actions that give each file these deleted rows, in one file of vectors or inline. */
  deletions(pairs, { inline = false } = {}) {
    const uuid = randomUUID()
    let stored = Buffer.of(1)
    const actions = pairs.flatMap(([add, rows]) => {
      const data = vectorOf(rows)
      const place = inline
        ? { storageType: 'i', pathOrInlineDv: z85(data) }
        : {
            storageType: 'u',
            pathOrInlineDv: `dv${z85(Buffer.from(uuid.replaceAll('-', ''), 'hex'))}`,
            offset: stored.length,
          }
      stored = Buffer.concat([stored, framed(data)])
      const deletionVector = { ...place, sizeInBytes: data.length, cardinality: rows.length }
      return [{ add: { ...add, deletionVector } }, { remove: this.#live.get(add.path) }]
    })
    if (!inline) this.files[`dv/deletion_vector_${uuid}.bin`] = stored
    return actions
  }

  /** A commit is an hour after the one before, unless it has its own `commitInfo`. */
  commit(...actions) {
    this.version++
    const commitInfo = { timestamp: FIRST_TIME + this.version * HOUR, engineInfo: this.engineInfo }
    this.files[logPath(this.version)] = lines(actions[0]?.commitInfo ? actions : [{ commitInfo }, ...actions])
    for (const { remove } of actions) this.#live.delete(remove?.path)
    for (const { add, protocol, metaData } of actions) {
      if (add) this.#live.set(add.path, add)
      if (protocol) this.#state.protocol = { protocol }
      if (metaData) this.#state.metaData = { metaData }
    }
  }

  /** `kind` is 'classic', 'parts', 'json' or 'parquet'; the last two are V2. `parsed` is the type of `stats_parsed`. */
  async checkpoint(kind = 'classic', { parsed } = {}) {
    const adds = [...this.#live.values()]
      .reverse()
      .map((add) => ({ add: { ...add, stats_parsed: JSON.parse(add.stats ?? null) } }))
    const structure = [
      { add: { ...ADD, ...(parsed ? { stats_parsed: parsed } : { stats: 'TEXT' }) }, ...OTHER_ACTIONS },
    ]
    const parquet = (actions) =>
      writtenByDuckDb(
        `SELECT action.* FROM (SELECT unnest(from_json(${quoted(actions)}, ${quoted(structure)})) AS action)`,
      )
    const state = Object.values(this.#state)
    const hint = { version: this.version }
    const put = (suffix, bytes) => {
      this.files[logPath(this.version, `checkpoint.${suffix}`)] = bytes
      hint.sizeInBytes = (hint.sizeInBytes ?? 0) + bytes.length
    }
    if (kind === 'classic') put('parquet', await parquet([...adds, ...state]))
    else if (kind === 'parts') {
      put('0000000001.0000000002.parquet', await parquet(adds.slice(1)))
      put('0000000002.0000000002.parquet', await parquet([...state, adds[0]]))
      hint.parts = 2
    } else {
      const [path, uuid, bytes] = [`${randomUUID()}.parquet`, randomUUID(), await parquet(adds)]
      this.files[`_delta_log/_sidecars/${path}`] = bytes
      const actions = [...state, { sidecar: { path, sizeInBytes: bytes.length } }]
      put(`${uuid}.${kind}`, kind === 'json' ? lines(actions) : await parquet(actions))
      hint.v2Checkpoint = { path: logPath(this.version, `checkpoint.${uuid}.${kind}`).split('/')[1] }
    }
    this.files['_delta_log/_last_checkpoint'] = lines([hint])
  }

  /** Removes the commits before a version, as a writer does once a checkpoint covers them. */
  cleanBefore(version) {
    for (let old = 0; old < version; old++) delete this.files[logPath(old)]
  }
}

/** Four files of 100 rows in two partitions: `id` from 0 to 399, less the multiples of 7, and `value` ten times it. */
export async function deltaEvents() {
  const options = { partitionColumns: ['part'], features: ['deletionVectors'] }
  const table = new DeltaWriter({ id: 'long', part: 'string', value: 'integer' }, options)
  const pairs = []
  for (const first of [0, 100, 200, 300]) {
    const part = first < 200 ? 'a' : 'b'
    const add = await table.data(
      `SELECT range AS id, (10 * range)::INT AS value FROM range(${first}, ${first + 100})`,
      {
        partitionValues: { part },
        stats: { numRecords: 100, minValues: { id: first }, maxValues: { id: first + 99 }, nullCount: { id: 0 } },
      },
    )
    table.commit({ add })
    pairs.push([add, [...Array(100).keys()].filter((row) => (first + row) % 7 === 0)])
  }
  table.commit(...table.deletions(pairs.slice(0, 3)))
  await table.checkpoint()
  table.commit(...table.deletions(pairs.slice(3), { inline: true }))
  return table
}
