// The service with shards that die as the header X-Kill says: `when:index:times`, such as `reading:1:2`.
import { Shard as Base, createHandler } from 'parquet-fetch/cloudflare'

const handler = createHandler()
const deaths = new Map()
let rules = []

export default {
  fetch(request, env, context) {
    rules = request.headers.get('x-kill')?.split(',') ?? []
    deaths.clear()
    const options = request.headers.get('x-options')
    return (options ? createHandler(JSON.parse(options)) : handler).fetch(request, env, context)
  },
}

export class Shard extends Base {
  constructor(state, env) {
    let reads = 0
    const get = (...values) => {
      if (++reads === 2) this.mayDie('reading')
      return env.DATA.get(...values)
    }
    const DATA = new Proxy(env.DATA, { get: (bucket, name) => (name === 'get' ? get : bucket[name]?.bind(bucket)) })
    super(state, { ...env, DATA })
  }

  mayDie(when) {
    const name = `${when}:${this.index}`
    const times = Number(rules.find((rule) => rule.startsWith(`${name}:`))?.split(':')[2] ?? 0)
    if ((deaths.get(name) ?? 0) >= times) return
    deaths.set(name, (deaths.get(name) ?? 0) + 1)
    console.log(JSON.stringify({ killed: name }))
    this.ctx.abort('killed')
  }

  async run(job) {
    this.index = job.tables[0].options.shard.index
    const answer = await super.run(job)
    this.mayDie('answering')
    return answer
  }

  read(start) {
    if (start > 0) this.mayDie('handing over')
    return super.read(start)
  }

  async drop() {
    const stored = (await this.ctx.storage.list({ limit: 1 })).size
    await super.drop()
    if (stored) console.log(JSON.stringify({ left: (await this.ctx.storage.list()).size }))
  }
}
