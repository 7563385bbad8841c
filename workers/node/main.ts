// The script of the pool's threads in Node. A thread ends when the pool closes its port.

import { once } from 'node:events'
import { type MessagePort as NodePort, parentPort, workerData } from 'node:worker_threads'
import { loadOnce } from '../../src/client/wasm.ts'
import { unwrap } from '../../src/threads/outcome.ts'
import { servePool } from '../../src/threads/worker/pool-service.ts'

const parent = parentPort as NodePort

servePool(
  workerData,
  loadOnce(async () => {
    parent.postMessage('wasm')
    return unwrap((await once(parent, 'message'))[0])
  }),
)
parent.postMessage('started')
