import type { Task } from '../../formats/tasks.ts'
import type { TextFormat } from '../../formats/text/format.ts'

/** Loads each task that the pool's workers can run, by its name. Any other task runs on the thread that asks for it. */
export const TASKS: Record<string, () => Promise<Task<never, unknown>>> = {
  fragment: async () => (await import('../../engine/execute/fragment-task.ts')).fragmentTask,

  csv: () => loadParseTask(import('../../formats/text/csv/read.ts')),
  log: () => loadParseTask(import('../../formats/text/httpd-log/read.ts')),
  ndjson: () => loadParseTask(import('../../formats/text/ndjson/read.ts')),
  'text-rows': async () => (await import('../../export/text-rows.ts')).textTask,
  'parquet-stripe': async () => (await import('../../export/parquet/chunk.ts')).stripeTask,
}

async function loadParseTask<Layout>(
  loading: Promise<{ format: TextFormat<never, Layout> }>,
): Promise<Task<never, unknown>> {
  const [{ format }, { createParseTask }] = await Promise.all([loading, import('../../formats/text/blocks.ts')])
  return createParseTask(format)
}
