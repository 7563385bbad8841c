import { type ErrorCode, ParquetFetchError } from '../base/errors.ts'
import { BusyError } from './budget.ts'
import { RETRY_AFTER_SECONDS } from './limits.ts'

const STATUS: Record<ErrorCode, number> = {
  INVALID_QUERY: 400,
  ACCESS_DENIED: 403,
  NOT_FOUND: 404,
  FILE_CHANGED: 409,
  ALREADY_EXISTS: 409,
  LIMIT_EXCEEDED: 413,
  INVALID_FILE: 422,
  SCHEMA_MISMATCH: 422,
  UNSUPPORTED: 422,
  INTERNAL: 500,
  NETWORK: 502,
  RANGE_UNSUPPORTED: 502,
}

/** A refusal for which HTTP has a closer status than its code's. */
export class HttpError extends ParquetFetchError {
  readonly init: ResponseInit

  constructor(code: ErrorCode, message: string, init: ResponseInit) {
    super(code, message)
    this.init = init
  }
}

export function codeOf(error: unknown): ErrorCode {
  return error instanceof ParquetFetchError ? error.code : 'INTERNAL'
}

/** Whether the same work may succeed at another try. */
export function isTransient(error: unknown): boolean {
  return !(error instanceof ParquetFetchError) || error.code === 'NETWORK' || error instanceof BusyError
}

/** What a client may be told of an error. */
export interface Failure {
  code: ErrorCode
  message: string
}

export function describeFailure(error: unknown): Failure {
  const code = codeOf(error)
  return {
    code,
    message: code === 'INTERNAL' ? "The service failed. The Worker's log has the cause." : (error as Error).message,
  }
}

export function errorResponse(error: unknown): Response {
  const { code, message } = describeFailure(error)
  const busy = { status: 503, headers: { 'retry-after': String(RETRY_AFTER_SECONDS) } }
  const init = error instanceof HttpError ? error.init : error instanceof BusyError ? busy : { status: STATUS[code] }
  return Response.json({ code, message }, init)
}
