// A scan's metadata is its first file's. Other programs act on some keys, so those go out only as far as they are true.

import type { Field, TableSchema } from '../../arrow/types.ts'
import { SPARK_SCHEMA_KEY } from '../../formats/parquet/schema/spark-variants.ts'
import { GEO_KEY } from '../../geo/columns.ts'
import { geoKey } from './geo.ts'
import { pandasKey } from './pandas.ts'
import { sparkKey } from './spark.ts'

/** Gives undefined where nothing true is left of the value. */
type Rewrite = (value: string, fields: Field[]) => string | undefined

const REWRITES = new Map<string, Rewrite>([
  [SPARK_SCHEMA_KEY, sparkKey],
  ['pandas', pandasKey],
  [GEO_KEY, geoKey],
])

/** These describe the source's schema, calendar or writer in ways that we do not check. */
const UNCHECKED =
  /^(org\.apache\.spark\.|parquet\.(avro|proto)\.|(avro|iceberg|pig)\.schema$|thrift\.|writer\.(model|time|zone|date)\.|(r|ARROW:schema)$)/

export function outputMetadata({ fields, metadata }: TableSchema): Map<string, string> {
  const kept = new Map<string, string>()
  for (const [key, value] of metadata) {
    const rewrite = REWRITES.get(key)
    const rewritten = rewrite ? rewrite(value, fields) : UNCHECKED.test(key) ? undefined : value
    if (rewritten !== undefined) kept.set(key, rewritten)
  }
  return kept
}
