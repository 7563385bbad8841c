// A request's parameters, from its query string or its JSON body, as they were sent.

import { invalidQuery, ParquetFetchError } from '../base/errors.ts'
import { isRecord } from '../base/is-record.ts'
import { suggestName } from '../base/known-options.ts'
import { MAX_QUERY_BYTES } from './limits.ts'

export type Parameters = Map<string, unknown>

function tooLong(): ParquetFetchError {
  return new ParquetFetchError('LIMIT_EXCEEDED', `The query is longer than ${MAX_QUERY_BYTES} bytes. Split it up.`)
}

/** A misspelt `limit` or `where` would give a wrong answer, so unknown names are refused. */
export async function readParameters(request: Request, url: URL, known: string[]): Promise<Parameters> {
  if (request.method === 'POST' && url.search !== '') throw invalidQuery('Send the parameters in the body, as JSON.')
  const parameters = request.method === 'POST' ? fromJson(await boundedText(request)) : fromQuery(url)
  for (const name of parameters.keys()) {
    if (!known.includes(name))
      throw invalidQuery(`${url.pathname} has no parameter \`${name}\`. ${suggestName(name, known)}`)
  }
  return parameters
}

function fromQuery({ search, searchParams }: URL): Parameters {
  if (search.length > MAX_QUERY_BYTES) throw tooLong()
  const parameters: Parameters = new Map()
  for (const [name, value] of searchParams) {
    if (value === '') continue
    if (parameters.has(name) && name !== 'source') throw invalidQuery(`\`${name}\` is given twice.`)
    parameters.set(name, name === 'source' ? [...((parameters.get(name) as string[]) ?? []), value] : value)
  }
  return parameters
}

/** A float64 would round an id past 2^53 or a long decimal, and `where` would then match other rows. */
function keepDigits(_key: string, value: unknown, context?: { source?: string }): unknown {
  return typeof value === 'number' && /(\d\.?){16}/.test(context?.source ?? '') ? { $number: context?.source } : value
}

export function parseJson(name: string, text: string, shape: string, reviver?: typeof keepDigits): unknown {
  try {
    return JSON.parse(text, reviver)
  } catch {
    throw invalidQuery(`${name} must be ${shape}.`)
  }
}

export function parseObject(name: string, text: string): object {
  const value = parseJson(name, text, 'a JSON object', keepDigits)
  if (isRecord(value)) return value
  throw invalidQuery(`${name} must be a JSON object.`)
}

function fromJson(text: string): Parameters {
  return new Map(Object.entries(parseObject('The body', text)).filter(([, value]) => value !== null && value !== ''))
}

async function boundedText({ body }: Request): Promise<string> {
  const decoder = new TextDecoder()
  let text = ''
  let bytes = 0
  for await (const chunk of body ?? []) {
    bytes += chunk.length
    if (bytes > MAX_QUERY_BYTES) throw tooLong()
    text += decoder.decode(chunk, { stream: true })
  }
  return text + decoder.decode()
}
