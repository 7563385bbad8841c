import { createHandler } from 'parquet-fetch/cloudflare'

export { ExportJob, Shard } from 'parquet-fetch/cloudflare'
export default createHandler()
