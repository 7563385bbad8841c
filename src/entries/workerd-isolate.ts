import { provideKernel } from '../base/kernel.ts'
import { createIsolate, type Isolate } from '../cloudflare/isolate.ts'
import { memoryStore } from '../stores/memory.ts'
import { workerdKernel, workerdWasm } from './workerd-wasm.ts'

let made: Isolate | undefined

/** The library and the service share it, and so one memory budget. */
export function isolate(): Isolate {
  if (!made) provideKernel(workerdKernel)
  made ??= createIsolate({ wasm: workerdWasm, schemes: { memory: memoryStore() } })
  return made
}
