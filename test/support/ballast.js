import { writtenByDuckDb } from '../formats/parquet/duckdb.ts'

/** A tiny file that is much work. While a scan of it stands paused, even small queries go to the workers. */
export const makeBallast = () => writtenByDuckDb('SELECT true AS a FROM range(16000000)', ', ROW_GROUP_SIZE 1000000')
