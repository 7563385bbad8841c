import { fileURLToPath } from 'node:url'
import { defineConfig } from 'vitest/config'
import { kernelModule } from './build/kernel.ts'
import { nodeWorker } from './build/node-worker.ts'
import { packedWasm } from './build/packed-wasm.ts'
import { wasmGlue } from './build/wasm-glue.ts'

const root = fileURLToPath(new URL('.', import.meta.url))
const entry = (name: string): string => fileURLToPath(new URL(`src/entries/${name}.ts`, import.meta.url))

// For the tests. build/main.js makes the package.
export default defineConfig({
  plugins: [wasmGlue(), packedWasm(), kernelModule(root), nodeWorker(root)],
  resolve: {
    alias: [
      { find: /^parquet-fetch$/, replacement: entry('node') },
      { find: /^parquet-fetch\/store$/, replacement: entry('store-node') },
    ],
  },
  test: { include: ['test/**/*.test.{ts,js}'], testTimeout: 60_000, hookTimeout: 120_000, maxWorkers: 2 },
})
