// Azurite, Microsoft's emulator of Azure Storage, on a random loopback port, with one empty container.
import { spawn } from 'node:child_process'
import { createHmac, randomBytes } from 'node:crypto'
import { once } from 'node:events'
import { mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { findProgram, lacks } from './programs.js'

const ACCOUNT = 'acme'
const program = findProgram({
  variable: 'AZURITE_PATH',
  places: [fileURLToPath(new URL('../../.cache/azurite/node_modules/.bin/azurite-blob', import.meta.url))],
})
const CORS = `<StorageServiceProperties><Cors><CorsRule>
  <AllowedOrigins>*</AllowedOrigins><AllowedMethods>GET,HEAD,PUT,DELETE</AllowedMethods><AllowedHeaders>*</AllowedHeaders>
  <ExposedHeaders>Content-Range,ETag,x-ms-error-code,x-ms-meta-write_id</ExposedHeaders><MaxAgeInSeconds>60</MaxAgeInSeconds>
</CorsRule></Cors></StorageServiceProperties>`

export function lacksAzurite() {
  return lacks(program, 'Azurite is missing. Run .ci/install-azurite, or set AZURITE_PATH to `azurite-blob`.')
}

/** Gives `{ options, key, sign, close }`. The container is `data`, and `sign(permissions, expiry)` makes a SAS. */
export async function startAzurite() {
  const key = randomBytes(32).toString('base64')
  const folder = await mkdtemp(join(tmpdir(), 'azurite-'))
  const flags = '--blobHost 127.0.0.1 --blobPort 0 --inMemoryPersistence --disableTelemetry --silent'.split(' ')
  const env = { ...process.env, AZURITE_ACCOUNTS: `${ACCOUNT}:${key}` }
  const child = spawn(program, flags, { cwd: folder, env, stdio: ['ignore', 'pipe', 'inherit'] })
  const exited = once(child, 'exit')
  const origin = await new Promise((resolve, reject) => {
    child.stdout.on('data', (text) => /listens on (\S+)/.exec(text)?.slice(1).map(resolve))
    exited.then(() => reject(new Error('Azurite did not start.')))
  })

  function sign(sp = 'rwdlc', expiry = Date.now() + 3_600_000) {
    const fields = { sv: '2019-12-12', ss: 'b', srt: 'sco', sp, se: `${new Date(expiry).toISOString().slice(0, 19)}Z` }
    const text = `${ACCOUNT}\n${sp}\nb\nsco\n\n${fields.se}\n\n\n${fields.sv}\n`
    const sig = createHmac('sha256', Buffer.from(key, 'base64')).update(text).digest('base64')
    return String(new URLSearchParams({ ...fields, sig }))
  }
  const endpoint = `${origin}/${ACCOUNT}`
  for (const [path, body] of [['?restype=service&comp=properties', CORS], ['data?restype=container']]) {
    const response = await fetch(`${endpoint}/${path}&${sign()}`, { method: 'PUT', body })
    if (!response.ok) throw new Error(`Azurite refused ${path}: ${await response.text()}`)
  }
  return {
    options: { endpoint, sas: sign() },
    key,
    sign,
    async close() {
      child.kill('SIGKILL')
      await exited
      await rm(folder, { recursive: true })
    },
  }
}
