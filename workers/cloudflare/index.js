import { createHandler } from 'parquet-fetch/cloudflare'

export { ExportJob } from 'parquet-fetch/cloudflare'
export default createHandler()
