import { ParquetFetchError } from '../base/errors.ts'
import { checkOptionNames, type OptionNames } from '../base/known-options.ts'
import { CLIENT_OPTIONS } from '../client/option-names.ts'
import { checkOpen, checkToken, listOf } from './access.ts'
import { describeExport } from './background/request.ts'
import { createCall, type Trail } from './call.ts'
import { corsHeaders } from './cors.ts'
import { errorResponse, HttpError } from './failures.ts'
import type { Isolate } from './isolate.ts'
import { CLIENT_IDLE_TIMEOUT, CONTENDED_IDLE_TIMEOUT } from './limits.ts'
import { logRequest } from './log.ts'
import { readParameters } from './parameters.ts'
import { type Answer, type Route, routes } from './routes.ts'
import type { Env, ExecutionContext, Handler, HandlerOptions } from './types.ts'

const EVERY_RESPONSE = { 'cache-control': 'no-store', 'x-content-type-options': 'nosniff' }

const HANDLER_OPTIONS: OptionNames<HandlerOptions> = {
  memory: true,
  cache: CLIENT_OPTIONS.cache,
  io: CLIENT_OPTIONS.io,
  stores: CLIENT_OPTIONS.stores,
  allowedOrigins: true,
  maxRequests: true,
  maxFetchBytes: true,
  queueTimeout: true,
  clientTimeout: true,
  exportStepBytes: true,
  log: true,
}

export function buildHandler(isolate: Isolate, options: HandlerOptions): Handler {
  checkOptionNames('createHandler', options, HANDLER_OPTIONS)
  const { clientTimeout = CLIENT_IDLE_TIMEOUT } = options

  async function answer(request: Request, env: Env, context: ExecutionContext, trail: Trail): Promise<Answer> {
    if (request.method === 'OPTIONS') return { response: new Response(null, { status: 204 }) }
    checkOpen(env)
    const url = new URL(request.url)
    if (env.EXPORTS && url.pathname === '/export' && request.method === 'GET') {
      await checkToken(request, env, false)
      const id = (await readParameters(request, url, ['id'])).get('id')
      return { response: Response.json(await describeExport(env, id)) }
    }
    const route = routeOf(url.pathname, request.method)
    await checkToken(request, env, route.method === 'POST')
    const parameters = await readParameters(request, url, route.parameters)
    const call = createCall(
      { isolate, options, env },
      { parameters, origin: url.origin, signal: request.signal, context },
      trail,
    )
    return route.answer({
      ...call,
      isStalled: (idle) => idle >= clientTimeout || (idle >= CONTENDED_IDLE_TIMEOUT && isolate.isContended()),
    })
  }

  return {
    async fetch(request, env, context) {
      const trail: Trail = {}
      const answered = answer(request, env, context, trail).catch((error: unknown): Answer => {
        trail.refusal = error
        return { response: errorResponse(error) }
      })
      // Without this, a client that leaves takes the request with it, before the scan is closed or the line logged.
      context.waitUntil(
        answered.then(async ({ response, ended }) => logRequest(options, request, response, trail, await ended)),
      )
      const { response } = await answered
      const cors = corsHeaders(request, options.allowedOrigins ?? listOf(env.ALLOWED_ORIGINS))
      for (const [name, value] of Object.entries({ ...EVERY_RESPONSE, ...cors })) response.headers.set(name, value)
      return response
    },
  }
}

function routeOf(path: string, method: string): Route {
  if (!Object.hasOwn(routes, path)) {
    throw new ParquetFetchError('NOT_FOUND', `There is no such route. There are ${Object.keys(routes).join(', ')}.`)
  }
  const route = routes[path]
  if (route.method === method) return route
  throw new HttpError('INVALID_QUERY', `${path} takes ${route.method}.`, {
    status: 405,
    headers: { allow: route.method },
  })
}
