// `npm run build`, and `prepare`. Node 20 cannot run TypeScript, so Vite loads the build proper.

import { existsSync } from 'node:fs'
import { fileURLToPath } from 'node:url'

const path = (name) => fileURLToPath(new URL(name, import.meta.url))
const installing = ['ci', 'install'].includes(process.env.npm_command)

// `npm ci --omit=dev` runs `prepare` too, without the tools.
if (!installing || existsSync(path('../node_modules/vite'))) {
  const { runnerImport } = await import('vite')
  const { module } = await runnerImport(path('package.ts'))
  await module.buildPackage(path('..'))
}
