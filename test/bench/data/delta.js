import { mkdir, stat, writeFile } from 'node:fs/promises'
import { join } from 'node:path'

/** A Delta table whose checkpoint lists `count` files, named as Spark names them. Only the oldest is written. */
export async function makeLargeDelta(sql, folder, count) {
  const log = join(folder, '_delta_log')
  await mkdir(log, { recursive: true })
  const first = join(folder, 'first.parquet')
  await sql.run('COPY (SELECT range AS id FROM range(1000)) TO $path', { path: first })
  const fields = [
    { name: 'id', type: 'long' },
    { name: 'day', type: 'date' },
  ]
  const actions = `
    SELECT {minReaderVersion: 1} AS protocol
    UNION ALL BY NAME SELECT {schemaString: '${JSON.stringify({ type: 'struct', fields })}', partitionColumns: ['day']} AS metaData
    UNION ALL BY NAME SELECT {
      path: if(i = 0, 'first.parquet', format('day={}/part-{:05d}-{}.c000.snappy.parquet', day, i, md5(i::TEXT)::UUID::TEXT)),
      partitionValues: MAP {'day': day},
      size: ${(await stat(first)).size},
      modificationTime: 1700000000000 + i,
      stats: json_object('numRecords', 1000, 'minValues', {id: 1000 * i}, 'maxValues', {id: 1000 * i + 999})::TEXT
    } AS add FROM (SELECT range AS i, (DATE '2024-01-01' + (range // 100)::INT)::TEXT AS day FROM range(${count}))`
  await sql.run(`COPY (${actions}) TO $path`, { path: join(log, `${'0'.repeat(20)}.checkpoint.parquet`) })
  await writeFile(join(log, '_last_checkpoint'), '{"version":0}')
}
