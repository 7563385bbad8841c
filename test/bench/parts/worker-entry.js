// The service, with shards that tell the benchmark when they run, and a route that uses the library as a user's Worker would.
import { scan } from 'parquet-fetch'
import { Shard as Base, createHandler } from 'parquet-fetch/cloudflare'

const handler = createHandler()

async function sortRows({ searchParams }) {
  const columns = searchParams.get('columns')?.split(',')
  const rows = scan(searchParams.get('source'), { columns, orderBy: { column: 'amount' }, limit: 1e6 })
  return rows
    .toResponse('arrow')
    .catch(({ code }) => new Response(code, { status: code === 'LIMIT_EXCEEDED' ? 413 : 500 }))
}

export default {
  fetch(request, env, context) {
    const url = new URL(request.url)
    return url.pathname === '/sorted' ? sortRows(url) : handler.fetch(request, env, context)
  },
}

export class Shard extends Base {
  async run(job) {
    await this.env.METER?.fetch('http://meter/')
    const answer = await super.run(job)
    const body = JSON.stringify({ bytes: answer.metrics?.bytesFetched, state: answer.result?.size })
    await this.env.METER?.fetch('http://meter/', { method: 'POST', body })
    return answer
  }
}
