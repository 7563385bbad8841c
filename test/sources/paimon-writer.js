// Writes Paimon tables for tests, from the specification and with no code of the reader's. DuckDB writes the Parquet.
//
//   const table = new PaimonWriter([[0, 'id', 'INT']], { primaryKeys: ['id'] })
//   table.commit([await table.data([{ id: 1 }, { id: 2, kind: DELETE }])])
//   table.files   // bytes by path below the table's folder
import { randomUUID } from 'node:crypto'
import { writtenByDuckDb } from '../formats/parquet/duckdb.ts'
import { avroFile, record } from './avro-writer.js'
import { FIRST_TIME, HOUR } from './delta-writer.js'
import { framed, vectorOf } from './roaring-writer.ts'

export const DELETE = 3
const optional = (type) => ['null', type]
const array = (items) => ({ type: 'array', items })
const stats = (name) => record(name, { _MIN_VALUES: 'bytes', _MAX_VALUES: 'bytes', _NULL_COUNTS: array('long') })
const PLACE = { _KIND: 'int', _PARTITION: 'bytes', _BUCKET: 'int' }
const NAMED = { _FILE_NAME: 'string', _FILE_SIZE: 'long' }
const LIST = record('list', {
  ...NAMED,
  _NUM_ADDED_FILES: 'long',
  _NUM_DELETED_FILES: 'long',
  _PARTITION_STATS: stats('p'),
})
const ENTRY = record('entry', {
  ...PLACE,
  _TOTAL_BUCKETS: 'int',
  _FILE: record('file', {
    ...NAMED,
    _ROW_COUNT: 'long',
    _MIN_KEY: 'bytes',
    _MAX_KEY: 'bytes',
    _KEY_STATS: stats('k'),
    _VALUE_STATS: stats('v'),
    _MIN_SEQUENCE_NUMBER: 'long',
    _MAX_SEQUENCE_NUMBER: 'long',
    _SCHEMA_ID: 'long',
    _LEVEL: 'int',
    _DELETE_ROW_COUNT: optional('long'),
    _VALUE_STATS_COLS: optional(array('string')),
    _EXTERNAL_PATH: optional('string'),
  }),
})
const RANGE = record('range', { f0: 'string', f1: 'int', f2: 'int', _CARDINALITY: optional('long') })
const INDEX = record('index', { ...PLACE, _INDEX_TYPE: 'string', ...NAMED, _DELETIONS_VECTORS_RANGES: array(RANGE) })

/** Of integers, dates as days, timestamps as milliseconds, and text. */
export function binaryRow(values) {
  let row = Buffer.alloc(8 + 8 * values.length)
  for (const [index, value] of values.entries()) {
    const at = 8 + 8 * index
    const text = typeof value === 'string' && Buffer.from(value)
    if (value == null) row[1 + (index >> 3)] |= 1 << (index & 7)
    else if (!text) row.writeBigInt64LE(BigInt(value), at)
    else if (text.length < 8) row.fill(0x80 | text.length, at + 7, at + 8).set(text, at)
    else {
      row.writeBigInt64LE((BigInt(row.length) << 32n) | BigInt(text.length), at)
      row = Buffer.concat([row, text], row.length + Math.ceil(text.length / 8) * 8)
    }
  }
  return Buffer.concat([Buffer.of(0, 0, 0, values.length), row])
}

const compare = (a, b) => (typeof a === 'string' ? Buffer.compare(Buffer.from(a), Buffer.from(b)) : a - b)

function statsOf(rows, names) {
  const sorted = names.map((name) => rows.flatMap((row) => row[name] ?? []).sort(compare))
  return {
    _MIN_VALUES: binaryRow(sorted.map((values) => values[0])),
    _MAX_VALUES: binaryRow(sorted.map((values) => values.at(-1))),
    _NULL_COUNTS: sorted.map((values) => rows.length - values.length),
  }
}

export class PaimonWriter {
  files = {}
  snapshot = 0
  /** Of the manifests' schema, which tells who wrote them. */
  entryName = { name: 'record', namespace: 'org.apache.paimon.avro.generated' }
  schema = { id: -1, partitionKeys: [], primaryKeys: [], options: {} }
  #manifests = []
  #sequence = 0
  #indexManifest

  constructor(fields, rest) {
    this.alter(fields, rest)
  }

  /** `fields` are `[id, name, type]`. */
  alter(fields, rest) {
    const described = fields.map(([id, name, type]) => ({ id, name, type }))
    this.schema = { ...this.schema, version: 3, id: this.schema.id + 1, fields: described, ...rest }
    this.files[`schema/schema-${this.schema.id}`] = Buffer.from(JSON.stringify(this.schema))
  }

  /**
   * Writes a data file, and gives its entry. `rows` are of one partition, and later ones get higher sequence numbers.
   * `select` gives the columns in SQL instead; `folder` and `partition` are for what the rows do not spell out.
   */
  async data(rows, { bucket = 0, level = 0, select, folder, partition, ...file } = {}) {
    const { fields, partitionKeys, primaryKeys, options } = this.schema
    const keys = primaryKeys.filter((name) => !partitionKeys.includes(name))
    const sorted = rows
      .map((row) => ({ kind: 0, ...row, sequence: this.#sequence++ }))
      .sort((a, b) => keys.reduce((order, name) => order || compare(a[name], b[name]), 0))
    const structure = Object.fromEntries(fields.map(({ name, type }) => [name, type]))
    const json = (value) => `'${JSON.stringify(value).replaceAll("'", "''")}'`
    const system = [
      ...keys.map((name) => `r.${name} AS _KEY_${name}`),
      'r.sequence AS _SEQUENCE_NUMBER',
      'r.kind AS _VALUE_KIND',
    ]
    const columns = [...(keys.length > 0 ? system : []), ...fields.map(({ name }) => `r.${name}`)]
    const source = `SELECT unnest(from_json(${json(sorted)}, ${json([{ ...structure, kind: 'TINYINT', sequence: 'BIGINT' }])})) AS r`
    const bytes = await writtenByDuckDb(select ?? `SELECT ${columns} FROM (${source})`)

    const values = partition ?? partitionKeys.map((name) => rows[0][name])
    const name = file._FILE_NAME ?? `data-${randomUUID()}.parquet`
    const above = folder ?? partitionKeys.map((key, at) => `${key}=${values[at]}/`).join('')
    this.files[`${above}bucket-${bucket}/${name}`] = bytes
    const counted = select
      ? []
      : fields.filter(({ type }) => /^(INT|BIGINT|STRING)$/.test(type)).map((field) => field.name)
    return {
      values,
      _KIND: 0,
      _PARTITION: binaryRow(values),
      _BUCKET: bucket,
      _TOTAL_BUCKETS: Number(options.bucket ?? -1),
      _FILE: {
        _FILE_NAME: name,
        _FILE_SIZE: bytes.length,
        _ROW_COUNT: rows.length,
        _MIN_KEY: binaryRow(keys.map((key) => sorted[0][key])),
        _MAX_KEY: binaryRow(keys.map((key) => sorted.at(-1)[key])),
        _KEY_STATS: statsOf(rows, keys),
        _VALUE_STATS: statsOf(rows, counted),
        _VALUE_STATS_COLS: counted,
        _MIN_SEQUENCE_NUMBER: this.#sequence - rows.length,
        _MAX_SEQUENCE_NUMBER: this.#sequence - 1,
        _SCHEMA_ID: this.schema.id,
        _LEVEL: level,
        _DELETE_ROW_COUNT: sorted.filter(({ kind }) => kind % 2 === 1).length,
        ...file,
      },
    }
  }

  /** Gives each entry's file these deleted rows, from the next commit on. */
  deletions(pairs, bits = 32) {
    const records = pairs.map(([entry, rows]) => {
      const [name, data] = [`index-${randomUUID()}`, vectorOf(rows, bits)]
      this.files[`index/${name}`] = Buffer.concat([Buffer.of(1), framed(data)])
      const range = {
        f0: entry._FILE._FILE_NAME,
        f1: 1,
        f2: data.length + (bits === 64 ? 8 : 0),
        _CARDINALITY: rows.length,
      }
      const file = { _FILE_NAME: name, _FILE_SIZE: data.length + 9, _DELETIONS_VECTORS_RANGES: [range] }
      return { ...entry, _INDEX_TYPE: 'DELETION_VECTORS', ...file }
    })
    this.#indexManifest = this.#put('index-manifest', INDEX, records)._FILE_NAME
  }

  /** A snapshot is an hour after the one before. */
  commit(added, deleted = []) {
    const entries = [...deleted.map((entry) => ({ ...entry, _KIND: 1 })), ...added]
    const manifest = {
      ...this.#put('manifest', { ...ENTRY, ...this.entryName }, entries),
      _NUM_ADDED_FILES: added.length,
      _NUM_DELETED_FILES: deleted.length,
      _PARTITION_STATS: statsOf(
        entries.map(({ values }) => values),
        [...this.schema.partitionKeys.keys()],
      ),
    }
    const [base, delta] = [this.#manifests, [manifest]].map((list) => this.#put('manifest-list', LIST, list))
    this.#manifests.push(manifest)
    const id = ++this.snapshot
    const snapshot = {
      version: 3,
      id,
      schemaId: this.schema.id,
      baseManifestList: base._FILE_NAME,
      baseManifestListSize: base._FILE_SIZE,
      deltaManifestList: delta._FILE_NAME,
      deltaManifestListSize: delta._FILE_SIZE,
      indexManifest: this.#indexManifest,
      timeMillis: FIRST_TIME + id * HOUR,
    }
    this.files[`snapshot/snapshot-${id}`] = Buffer.from(JSON.stringify(snapshot))
    this.files['snapshot/LATEST'] = Buffer.from(String(id))
  }

  /** Lists are written as older versions of Paimon do, each record in a union with null. */
  #put(prefix, schema, records) {
    const bytes = avroFile(schema === LIST ? optional(schema) : schema, records, { codec: this.codec ?? 'zstandard' })
    const name = `${prefix}-${randomUUID()}`
    this.files[`manifest/${name}`] = bytes
    return { _FILE_NAME: name, _FILE_SIZE: bytes.length }
  }
}

/** The rows of `deltaEvents`: by replacing and deleting keys, or with `vectors` by deletion vectors. */
export async function paimonEvents({ vectors = false, codec } = {}) {
  const fields = [
    [0, 'id', 'BIGINT'],
    [1, 'part', 'STRING'],
    [2, 'value', 'INT'],
  ]
  const options = { 'deletion-vectors.enabled': String(vectors) }
  const table = new PaimonWriter(fields, { partitionKeys: ['part'], primaryKeys: ['part', 'id'], options })
  table.codec = codec
  const pairs = []
  for (const first of [0, 100, 200, 300]) {
    const rows = Array.from({ length: 100 }, (_, at) => ({ id: first + at, part: first < 200 ? 'a' : 'b' }))
    const entry = await table.data(
      rows.map((row) => ({ ...row, value: row.id % 3 ? 10 * row.id : -1 })),
      { level: 5 },
    )
    const isChanged = ({ id }) => id % 3 === 0 || id % 7 === 0
    const changes = rows.filter(isChanged).map((row) => ({ ...row, value: 10 * row.id, kind: row.id % 7 ? 2 : DELETE }))
    const later = await table.data(
      changes.filter(({ kind }) => !vectors || kind !== DELETE),
      { level: vectors ? 4 : 0 },
    )
    pairs.push([entry, rows.filter(isChanged).map(({ id }) => id - first)])
    if (vectors) table.deletions(pairs, first < 300 ? 64 : 32)
    table.commit([entry, later])
  }
  return table
}
