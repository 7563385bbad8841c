// A host may answer with an error page or with half a file. Such bytes must not serve later scans from the cache.

import type { SourceContext, TableSource } from './table-source.ts'

/** The metadata that `parse` reads is offered to other scans only if it succeeds. */
export async function onTrial<Result>(
  context: SourceContext,
  parse: (context: SourceContext) => Promise<Result>,
): Promise<Result> {
  const trial = { passed: false }
  const result = await parse({ ...context, trial })
  trial.passed = true
  return result
}

export async function openOnTrial(
  context: SourceContext,
  open: (context: SourceContext) => Promise<TableSource>,
): Promise<TableSource> {
  const table = await onTrial(context, open)
  return { ...table, files: (filter, later) => onTrial(later, (tried) => table.files(filter, tried)) }
}
