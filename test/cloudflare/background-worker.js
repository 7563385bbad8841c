// The service with small export steps, of which those that KILL names die once, in the middle of a call to the bucket.
import { createHandler, ExportJob as Job } from 'parquet-fetch/cloudflare'

export default createHandler({ exportStepBytes: 1_500_000 })

let die

/** The call takes effect, and its caller never runs again, as when Cloudflare stops an isolate. */
function mortal(target, names) {
  return new Proxy(target, {
    get: (_, name) =>
      typeof target[name] !== 'function'
        ? target[name]
        : (...values) => {
            const result = target[name](...values)
            if (name === 'resumeMultipartUpload') return mortal(result, names)
            return die && names.includes(name) ? result.then(() => new Promise(die)) : result
          },
  })
}

export class ExportJob extends Job {
  constructor(context, env) {
    super(context, { ...env, DATA: mortal(env.DATA, env.KILL?.split(',') ?? []) })
  }

  run(event, step) {
    const killed = new Set()
    const attempt = (name, work) =>
      new Promise((resolve, reject) => {
        const kill = () => {
          killed.add(name)
          console.log(JSON.stringify({ killed: name }))
          reject(new Error('killed'))
        }
        die = killed.has(name) ? undefined : kill
        work().then(resolve, reject)
      })
    const retries = { limit: 1, delay: 1 }
    return super.run(event, {
      do: (name, config, work) => step.do(name, { ...config, retries }, () => attempt(name, work)),
    })
  }
}
