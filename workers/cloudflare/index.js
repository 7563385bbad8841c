import { createHandler } from 'parquet-fetch/cloudflare'

export default createHandler()
