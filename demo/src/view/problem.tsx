import { type ErrorCode, ParquetFetchError } from 'parquet-fetch'
import type { JSX } from 'preact'
import { messageOf } from '../model/format.ts'
import type { Viewer } from '../model/viewer.ts'
import { CopyButton } from './copy-button.tsx'

const ADVICE: Record<ErrorCode, [title: string, remedy: string]> = {
  NOT_FOUND: ['There is no such file', 'Check the address. Keys and paths are case-sensitive.'],
  ACCESS_DENIED: [
    'The host refused',
    'Use a public or presigned address, or an s3:// address with keys that may read it.',
  ],
  NETWORK: [
    'The host could not be read',
    'Check the address and your connection, or download the file and drop it here.',
  ],
  RANGE_UNSUPPORTED: ['The host cannot send part of a file', 'Download the file and drop it here.'],
  FILE_CHANGED: ['The file changed while it was open', 'Open it again to read the new version.'],
  INVALID_FILE: [
    'This file cannot be read',
    'This page reads Parquet, and CSV or access logs whose names end in .csv or .log.',
  ],
  UNSUPPORTED: ['This is not supported', 'If one column is the cause, untick it in the column list.'],
  INVALID_QUERY: ['The query has a mistake', "Filters read like SQL: country IN ('DE', 'FR') AND total > 500."],
  SCHEMA_MISMATCH: ['A column changes its type', 'Untick that column, or open several files one at a time.'],
  LIMIT_EXCEEDED: ['This is past a limit', 'Try fewer columns or a narrower filter.'],
  ALREADY_EXISTS: ['The file already exists', 'Choose another name.'],
  INTERNAL: ['Something went wrong', 'Open it again. If that fails too, please report the message above.'],
}

function corsRule(signed: boolean): string {
  return `[{
  "AllowedOrigins": [${JSON.stringify(location.origin)}],
  "AllowedMethods": ["GET", "HEAD"],
  "AllowedHeaders": [${signed ? '"*"' : '"Range"'}],
  "ExposeHeaders": ["Content-Range", "ETag"]
}]`
}

export function Problem({ error, viewer }: { error: unknown; viewer: Viewer }): JSX.Element {
  const { code, url = '' } = error instanceof ParquetFetchError ? error : { code: 'INTERNAL' as const, url: '' }
  const [title, remedy] = ADVICE[code]
  const { view } = viewer
  const message = messageOf(error)
  // A browser does not tell a CORS refusal from a dead host, so the two share a code. A host that answered is neither.
  const maybeCors = code === 'NETWORK' && message.includes('CORS')
  const rule = corsRule(url.startsWith('s3://'))
  const hasQuery = view.query.where !== '' || view.query.sort || view.query.columns
  return (
    <div class="problem" role="alert">
      <h2>
        {title} <code>{code}</code>
      </h2>
      <p class="message">{message}</p>
      <p>
        {maybeCors
          ? 'If the host is up, the likely cause is CORS. On S3 or R2, paste the setting below into the bucket’s CORS settings.'
          : remedy}
      </p>
      <div class="actions">
        {maybeCors && <CopyButton label="Copy the setting" text={rule} />}
        {code !== 'INVALID_QUERY' && (
          <button type="button" onClick={() => viewer.open(view)}>
            Open again
          </button>
        )}
        {hasQuery && (
          <button type="button" onClick={() => viewer.ask({ where: '', sort: undefined, columns: undefined })}>
            Clear the query
          </button>
        )}
      </div>
      {maybeCors && <pre>{rule}</pre>}
    </div>
  )
}
