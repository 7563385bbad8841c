import { type ErrorCode, ParquetFetchError } from 'parquet-fetch'
import type { JSX } from 'preact'
import { messageOf } from '../model/format.ts'
import { countSettings, type SettingName } from '../model/read-settings.ts'
import { explainError, remediesFor } from '../model/remedies.ts'
import { placeOf } from '../model/sql-text.ts'
import { FRESH, urlsOf } from '../model/view.ts'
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
    'This page reads Parquet, CSV, access logs and tables. If the name misleads, choose the format under Options.',
  ],
  UNSUPPORTED: ['This is not supported', 'If one column is the cause, untick it in the column list.'],
  INVALID_QUERY: ['This cannot be opened as it stands', 'Check the address, the fields below it, and the options.'],
  SCHEMA_MISMATCH: ['A column changes its type', 'Read that column as another type, or untick it.'],
  LIMIT_EXCEEDED: ['This is past a limit', 'Try fewer columns or a narrower filter.'],
  ALREADY_EXISTS: ['The file already exists', 'Choose another name.'],
  INTERNAL: ['Something went wrong', 'Open it again. If that fails too, please report the message above.'],
}

const QUERY_ADVICE = {
  filter: ['The filter has a mistake', "Filters read like SQL: country IN ('DE', 'FR') AND total > 500."],
  statement: ['The statement cannot run', 'The open files are the table data. Mend the statement, and run it again.'],
  address: [
    'The statement reads other addresses',
    'It came by link, so it may read only data until you agree. Read it first.',
  ],
  other: ['The query does not fit these files', 'Clear it, or mend the link.'],
}

interface Props {
  error: unknown
  viewer: Viewer
  onSettings(focus: SettingName): void
}

function corsRule(signed: boolean): string {
  return `[{
  "AllowedOrigins": [${JSON.stringify(location.origin)}],
  "AllowedMethods": ["GET", "HEAD"],
  "AllowedHeaders": [${signed ? '"*"' : '"Range"'}],
  "ExposeHeaders": ["Content-Range", "ETag"]
}]`
}

export function Problem({ error, viewer, onSettings }: Props): JSX.Element {
  const { code, url = '', status } = error instanceof ParquetFetchError ? error : { code: 'INTERNAL' as const }
  const { view, opened, relation } = viewer
  const { statement, query } = view
  const isOfStatement = opened !== undefined && relation === undefined
  const wantsAddress = isOfStatement && code === 'ACCESS_DENIED' && statement?.mayReadAddresses === false
  const message = explainError(error)
  const place = placeOf(message)
  const isOfQuery = opened !== undefined && (code === 'INVALID_QUERY' || place !== undefined || wantsAddress)
  const subject = wantsAddress ? 'address' : isOfStatement ? 'statement' : query.where ? 'filter' : 'other'
  const [title, remedy] = isOfQuery ? QUERY_ADVICE[subject] : ADVICE[code]
  const urls = urlsOf(view.input)
  // A store that can be listed shows a table for what it is, and a wrong key is no reason to try one.
  const isFolder =
    !opened &&
    urls.length === 1 &&
    /^(https?:|\.*\/)[^?]*\/[^./?]*(\?|$)/.test(urls[0]) &&
    code !== 'NETWORK' &&
    status !== 401
  const remedies = isOfQuery ? [] : remediesFor(messageOf(error), view.read, isFolder)
  const lacksColumn =
    Array.isArray(query.columns) && query.columns.some((name) => !relation?.schema.names.includes(name))
  // A browser does not tell a CORS refusal from a dead host, so the two share a code. A host that answered is neither.
  const maybeCors = code === 'NETWORK' && message.includes('CORS')
  const rule = corsRule(url.startsWith('s3://'))
  return (
    <div class="problem" role="alert">
      <h2>
        {title} <code>{code}</code>
      </h2>
      <p class="message">{place && !isOfStatement ? place.text : message}</p>
      <p>
        {maybeCors
          ? 'If the host is up, the likely cause is CORS. On S3 or R2, paste the setting below into the bucket’s CORS settings.'
          : remedy}
      </p>
      <div class="actions">
        {maybeCors && <CopyButton label="Copy the setting" text={() => rule} />}
        {wantsAddress && (
          <button
            type="button"
            class="primary"
            onClick={() => viewer.openAgain({ statement: { ...statement, mayReadAddresses: true } })}
          >
            Let it read other addresses
          </button>
        )}
        {remedies.map((one) => (
          <button
            key={one.label}
            type="button"
            class="primary"
            onClick={() => ('ask' in one ? onSettings(one.ask) : viewer.openAgain({ read: one.read }))}
          >
            {one.label}
          </button>
        ))}
        {!isOfQuery && countSettings(view.read) > 0 && (
          <button type="button" onClick={() => viewer.openAgain({ read: FRESH.read })}>
            Clear the options
          </button>
        )}
        {!isOfQuery && (
          <button type="button" onClick={() => viewer.openTyped()}>
            Open again
          </button>
        )}
        {relation && (query.where !== '' || query.sort) && (
          <button type="button" onClick={() => viewer.ask({ where: '', sort: undefined })}>
            Clear the query
          </button>
        )}
        {relation && lacksColumn && (
          <button type="button" onClick={() => viewer.ask({ columns: undefined })}>
            Show the usual columns
          </button>
        )}
      </div>
      {maybeCors && <pre>{rule}</pre>}
    </div>
  )
}
