// What the service does for a background export: it starts one, and tells its state.

import { invalidQuery, ParquetFetchError } from '../../base/errors.ts'
import { contentType } from '../../export/content-types.ts'
import { checkOutput } from '../../export/options.ts'
import { bucketOf } from '../access.ts'
import type { Call } from '../call.ts'
import { parseExport } from '../layout.ts'
import type { Env, Workflow } from '../types.ts'
import type { Outcome } from './job.ts'
import { isPublished } from './upload.ts'

export async function startExport({ env, parameters, origin, scan, query }: Call): Promise<{ id: string }> {
  const { target: key, format, overwrite = false, layout } = parseExport(parameters)
  checkOutput(format, layout)
  // Nothing is read yet, but a source that is not allowed is refused.
  scan(query)
  if (layout.partitionBy?.length) {
    const message = 'A background export writes one file. Leave out `partitionBy`, or start one for each partition.'
    throw new ParquetFetchError('UNSUPPORTED', message)
  }
  const workflow = findWorkflow(env)
  const id = crypto.randomUUID()
  await isPublished({ bucket: bucketOf(env), key, id, overwrite, contentType: contentType(format) })
  await workflow.create({ id, params: { parameters: Object.fromEntries(parameters), origin } })
  return { id }
}

export async function describeExport(env: Env, id: unknown): Promise<object> {
  if (typeof id !== 'string') throw invalidQuery('`id` is needed: the one that `POST /export` answered.')
  const instance = await findWorkflow(env)
    .get(id)
    .catch((cause) => {
      throw new ParquetFetchError('NOT_FOUND', 'There is no export with this `id`, or Cloudflare no longer keeps it.', {
        cause,
      })
    })
  const { status, output } = await instance.status()
  if (status === 'complete')
    return { id, state: 'code' in (output as Outcome) ? 'errored' : 'complete', ...(output as Outcome) }
  if (status !== 'errored' && status !== 'terminated') return { id, state: 'running' }
  return { id, state: 'errored', code: 'INTERNAL', message: 'The Workflow was stopped. Its history has the cause.' }
}

function findWorkflow({ EXPORTS }: Env): Workflow {
  if (EXPORTS) return EXPORTS
  throw new ParquetFetchError('UNSUPPORTED', 'Background exports are off. Bind the Workflow `ExportJob` as EXPORTS.')
}
