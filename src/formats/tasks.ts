// Work that may run on another core. threads/worker/tasks.ts lists the tasks by name, so that a worker can load them.

import type { Decoder, PageRun } from './parquet/types.ts'

/** What the thread that runs a task lends to it. */
export interface TaskTools {
  /** Decodes on that same thread. */
  readonly decoder: Decoder
  wasm(): Promise<WebAssembly.Module>
  /** In a worker it never fires, since a task is cancelled before it is sent or not at all. */
  readonly signal: AbortSignal
  /** Those of the call's options. They last only until the task ends. */
  readonly runs: readonly PageRun[]
}

export type ThreadTools = Omit<TaskTools, 'signal' | 'runs'>

/** Its input and its output must survive `structuredClone`. */
export interface Task<Input, Output> {
  readonly name: string
  run(input: Input, tools: TaskTools): Output | Promise<Output>
  /** Loads the code that `run` would have to wait for. */
  load?(input: Input): Promise<unknown>
  /** The output's buffers that are moved back, and not copied. */
  transfer?(output: Output): ArrayBuffer[]
}

export interface TaskOptions {
  /** Its cost, in bytes of Parquet pages that take as long to decode. A megabyte is some three milliseconds. */
  readonly work: number
  readonly signal: AbortSignal
  /** Buffers of the input that the caller gives up. Cloning any other view copies its whole buffer. */
  readonly transfer?: ArrayBuffer[]
  /** Pages for the task to decode. They are copied without the rest of their buffers. */
  readonly runs?: readonly PageRun[]
}

/** Runs a task in a worker, or on this thread where there is no pool or too little work. */
export interface Offload {
  <Input, Output>(task: Task<Input, Output>, input: Input, options: TaskOptions): Promise<Output>
  /** How many tasks can run at once. It takes about twice as many under way to keep every thread busy. */
  readonly threads: number
  /** Whether the queries under way have so much to decode that it pays to cut it into tasks. */
  repaysWorkers(): boolean
  /** Has the workers load the code for such an input, while its bytes are on their way. */
  prepare?<Input>(task: Task<Input, unknown>, input: Input): void
}

export function countRunBytes(run: PageRun): number {
  return run.pages.reduce((sum, page) => sum + page.length, run.dictionary?.length ?? 0)
}

export function createLocalOffload(tools: ThreadTools): Offload {
  async function run<Input, Output>(
    task: Task<Input, Output>,
    input: Input,
    { signal, runs = [] }: TaskOptions,
  ): Promise<Output> {
    signal.throwIfAborted()
    return task.run(input, { ...tools, signal, runs })
  }
  return Object.assign(run, { threads: 1, repaysWorkers: () => false })
}
