// Writes Iceberg tables for tests, from the specification and with no code of the reader's. DuckDB writes the Parquet.
//
//   const table = new IcebergWriter({ schema: [[1, 'id', 'long']], spec: [[1, 'bucket[4]', 'int']] })
//   table.commit([await table.data('SELECT 1::BIGINT AS id', { partition: [0] })])
//   table.files   // bytes by path below the table's folder
import { randomUUID } from 'node:crypto'
import { avroFile, record } from './avro-writer.js'

const optional = (type) => ['null', type]
const byId = (name, value) => optional({ type: 'array', items: record(name, { key: 'int', value }) })
const pairs = (object) => object && Object.entries(object).map(([key, value]) => ({ key: Number(key), value }))
export const int64 = (value) => Buffer.from(BigInt64Array.of(BigInt(value)).buffer)
export const int32 = (value) => Buffer.from(Int32Array.of(value).buffer)
const FIRST_ID = 2n ** 62n + 1n
export const FIRST_TIME = Date.parse('2025-01-01T00:00:00Z')

const MANIFEST_FILE = record('manifest_file', {
  manifest_path: 'string',
  manifest_length: 'long',
  partition_spec_id: 'int',
  content: 'int',
  sequence_number: 'long',
  added_snapshot_id: 'long',
  added_files_count: 'int',
  existing_files_count: 'int',
  partitions: optional({
    type: 'array',
    items: record('summary', {
      contains_null: 'boolean',
      lower_bound: optional('bytes'),
      upper_bound: optional('bytes'),
    }),
  }),
})

function entrySchema(spec) {
  return record('manifest_entry', {
    status: 'int',
    sequence_number: optional('long'),
    data_file: record('data_file', {
      content: 'int',
      file_path: 'string',
      file_format: 'string',
      partition: record('partition', Object.fromEntries(spec.map(([, , type], at) => [`p${at}`, optional(type)]))),
      record_count: 'long',
      file_size_in_bytes: 'long',
      value_counts: byId('values', 'long'),
      null_value_counts: byId('nulls', 'long'),
      lower_bounds: byId('lower', 'bytes'),
      upper_bounds: byId('upper', 'bytes'),
      key_metadata: optional('bytes'),
      equality_ids: optional({ type: 'array', items: 'int' }),
      referenced_data_file: optional('string'),
      content_offset: optional('long'),
      content_size_in_bytes: optional('long'),
    }),
  })
}

/** `[id, name, type, members]` each. */
export const struct = (fields) => ({
  type: 'struct',
  fields: fields.map(([id, name, type, more]) => ({ id, name, type, required: false, ...more })),
})

export class IcebergWriter {
  files = {}
  snapshots = []
  schemas = []
  specs = []
  writer = 'Apache Iceberg 1.10.1'
  #manifests = []
  #version = 0

  /** A spec's fields are `[source id, transform, Avro type]`. `metadata` is laid over each metadata file. */
  constructor({ schema, spec = [], location = 's3://warehouse/events', metadata = {}, codec = 'deflate' }) {
    Object.assign(this, { location, metadata, codec })
    this.specs.push(spec)
    this.evolve(schema)
  }

  evolve(schema) {
    this.schemas.push(schema)
    this.publish()
  }

  /** Stores bytes, and gives their entry. `bounds` are `{ id: [lower, upper] }`, of columns without nulls. */
  add(bytes, { name = `data/${randomUUID()}.parquet`, partition = [], rows = 0, bounds, ...members } = {}) {
    this.files[name] = bytes
    const each = (pick) =>
      pairs(bounds && Object.fromEntries(Object.entries(bounds).map(([id, two]) => [id, pick(two)])))
    return {
      content: 0,
      file_path: `${this.location}/${name}`,
      file_format: 'PARQUET',
      partition: Object.fromEntries(partition.map((value, at) => [`p${at}`, value])),
      record_count: rows,
      file_size_in_bytes: bytes.length,
      value_counts: each(() => rows),
      null_value_counts: each(() => 0),
      lower_bounds: each(([lower]) => lower),
      upper_bounds: each(([, upper]) => upper),
      ...members,
    }
  }

  /** `ids` is DuckDB's FIELD_IDS, or null for none. Default: those of the current schema's columns. */
  async data(select, { ids = `{${this.schemas.at(-1).map(([id, name]) => `"${name}": ${id}`)}}`, ...rest } = {}) {
    // Loaded here, so that the benchmark can use the rest of this file in plain Node.
    const { writtenByDuckDb } = await import('../formats/parquet/duckdb.ts')
    return this.add(await writtenByDuckDb(select, ids === null ? '' : `, FIELD_IDS ${ids}`), rest)
  }

  /** `deleted` are `[entry, positions]`. */
  positions(deleted, options) {
    const rows = deleted.flatMap(([{ file_path }, positions]) =>
      positions.map((at) => `('${file_path}', ${at}::BIGINT)`),
    )
    const ids = '{file_path: 2147483546, pos: 2147483545}'
    return this.data(`FROM (VALUES ${rows}) t(file_path, pos)`, { ids, content: 1, rows: rows.length, ...options })
  }

  /** Each argument is one manifest's entries, which may have a `status` and a `sequence`. Gives the snapshot's id. */
  commit(...manifests) {
    const sequence = this.snapshots.length + 1
    for (const entries of manifests) this.#manifests.unshift(this.#manifest(entries, sequence))
    const id = FIRST_ID + BigInt(sequence)
    const list = `metadata/snap-${id}-${randomUUID()}.avro`
    this.files[list] = avroFile(MANIFEST_FILE, this.#manifests, { codec: this.codec, blockRecords: this.blockRecords })
    const total = (content) =>
      String(
        this.#manifests
          .filter((one) => one.content === content)
          .reduce((sum, one) => sum + one.added_files_count + one.existing_files_count, 0),
      )
    this.snapshots.push({
      'snapshot-id': id,
      'timestamp-ms': FIRST_TIME + 1000 * sequence,
      'schema-id': this.schemas.length - 1,
      'manifest-list': `${this.location}/${list}`,
      summary: { 'total-data-files': total(0), 'total-delete-files': total(1), 'iceberg-version': this.writer },
    })
    this.publish()
    return String(id)
  }

  /** Writes the next metadata file, and the hint. */
  publish() {
    const fieldsOf = (spec) => spec.map(([id, transform], at) => ({ name: `p${at}`, 'source-id': id, transform }))
    const json = {
      'format-version': 3,
      location: this.location,
      schemas: this.schemas.map((schema, at) => ({ ...struct(schema), 'schema-id': at })),
      'current-schema-id': this.schemas.length - 1,
      'partition-specs': this.specs.map((spec, at) => ({ 'spec-id': at, fields: fieldsOf(spec) })),
      'current-snapshot-id': this.snapshots.at(-1)?.['snapshot-id'],
      snapshots: this.snapshots,
      'snapshot-log': this.snapshots.map(({ 'snapshot-id': id, 'timestamp-ms': time }) => ({
        'snapshot-id': id,
        'timestamp-ms': time,
      })),
      ...this.metadata,
    }
    this.text = JSON.stringify(json, (_, value) => (typeof value === 'bigint' ? `#${value}` : value)).replace(
      /"#(-?\d+)"/g,
      '$1',
    )
    this.files[`metadata/v${++this.#version}.metadata.json`] = Buffer.from(this.text)
    this.files['metadata/version-hint.text'] = Buffer.from(`${this.#version}\n`)
  }

  /** The files, with `folder` before their paths. */
  under(folder) {
    return Object.fromEntries(Object.entries(this.files).map(([path, bytes]) => [folder + path, bytes]))
  }

  #manifest(entries, sequence) {
    const spec = this.specs.at(-1)
    const name = `metadata/${randomUUID()}-m0.avro`
    const records = entries.map((file) => ({
      status: file.status ?? 1,
      sequence_number: file.sequence,
      data_file: file,
    }))
    this.files[name] = avroFile(entrySchema(spec), records, { codec: this.codec, blockRecords: this.blockRecords })
    const summaries = spec.map(([, , type], at) => {
      const values = entries.map(({ partition }) => partition[`p${at}`])
      const known = type === 'int' ? values.filter((value) => value !== null).sort((a, b) => a - b) : []
      const [lower_bound, upper_bound] = known.length > 0 ? [known[0], known.at(-1)].map(int32) : []
      return { contains_null: values.includes(null), lower_bound, upper_bound, ...this.summary }
    })
    return {
      manifest_path: `${this.location}/${name}`,
      manifest_length: this.files[name].length,
      partition_spec_id: this.specs.length - 1,
      content: Math.sign(entries[0].content),
      sequence_number: sequence,
      added_snapshot_id: FIRST_ID + BigInt(sequence),
      added_files_count: records.filter(({ status }) => status === 1).length,
      existing_files_count: records.filter(({ status }) => status === 0).length,
      partitions: summaries,
    }
  }
}

/** Ids 0 to 29 in three files, partitioned by `id / 10`, less the multiples of 7, which a second commit deletes. */
export async function eventsTable(options) {
  const table = new IcebergWriter({
    schema: [
      [1, 'id', 'long'],
      [2, 'part', 'int'],
    ],
    spec: [[2, 'identity', 'int']],
    ...options,
  })
  const files = []
  const deletes = []
  for (const part of [0, 1, 2]) {
    const select = `SELECT range AS id, ${part} AS part FROM range(${10 * part}, ${10 * part + 10})`
    files.push(
      await table.data(select, {
        partition: [part],
        rows: 10,
        bounds: { 1: [int64(10 * part), int64(10 * part + 9)] },
      }),
    )
    const positions = [...Array(10).keys()].filter((at) => (10 * part + at) % 7 === 0)
    deletes.push(await table.positions([[files[part], positions]], { partition: [part] }))
  }
  table.first = table.commit(...files.map((file) => [file]))
  table.second = table.commit(deletes)
  table.ids = [...Array(30).keys()].filter((id) => id % 7 !== 0)
  return table
}
