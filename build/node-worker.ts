import { join } from 'node:path'
import { build, type Plugin } from 'rolldown'
import { kernelModule } from './kernel.ts'
import { wasmGlue } from './wasm-glue.ts'

const ID = 'virtual:node-worker'

/** Serves the script of the pool's threads in Node as text. It keeps its names, so that a stack can be read. */
export function nodeWorker(root: string): Plugin {
  return {
    name: 'node-worker',
    resolveId: (id) => (id === ID ? `\0${ID}` : undefined),
    async load(id) {
      if (id !== `\0${ID}`) return undefined
      const { output } = await build({
        cwd: root,
        input: join(root, 'workers/node/main.ts'),
        platform: 'neutral',
        resolve: { mainFields: ['browser', 'module', 'main'] },
        external: [/^node:/],
        transform: { target: 'es2022' },
        plugins: [wasmGlue(), kernelModule(root)] as Plugin[],
        write: false,
        // Compressing turns a loop's function into a closure, which V8 compiles anew after each collection.
        output: {
          format: 'cjs',
          strict: true,
          codeSplitting: false,
          comments: false,
          minify: { mangle: false, compress: false },
        },
      })
      return `export default ${JSON.stringify(`${output[0].code}\n//# sourceURL=parquet-fetch-thread.js`)}`
    },
  }
}
