import type { ComponentChildren, JSX } from 'preact'
import type { MappedFile } from '../model/byte-map.ts'
import { formatBytes, formatCount, formatShare, formatTime, plural } from '../model/format.ts'
import { sizeOf, subtract } from '../model/ranges.ts'
import type { Viewer } from '../model/viewer.ts'

function Figure({
  label,
  value,
  children,
}: {
  label: string
  value: string
  children?: ComponentChildren
}): JSX.Element {
  return (
    <div>
      <dt>{label}</dt>
      <dd>
        <strong>{value}</strong> {children}
      </dd>
    </div>
  )
}

export function Figures({ viewer, files }: { viewer: Viewer; files: MappedFile[] }): JSX.Element {
  const { trace, opened, view } = viewer
  const { bytes, requests, ranges } = trace.totals()
  const local = 'files' in view.input
  const footers = opened && opened.footers.cached + opened.footers.fetched > 0 ? opened.footers : undefined
  const { distinct, repeated } = trace.coverage(opened?.keys ?? new Set())
  const cached = files.flatMap((file) => subtract(file.cached, file.metadata.footer ? [file.metadata.footer] : []))
  const twice = repeated > bytes / 100 ? ` · ${formatBytes(repeated)} of it twice` : ''
  return (
    <div class="figures" aria-busy={trace.busy}>
      <dl>
        <Figure label={local ? 'Read' : 'Fetched'} value={formatBytes(bytes)}>
          {opened && `of ${formatBytes(opened.bytes)} · ${formatShare(distinct, opened.bytes)}${twice}`}
        </Figure>
        <Figure label={local ? 'Reads' : 'Requests'} value={formatCount(requests)}>
          for {plural(ranges, 'range')}
        </Figure>
        <Figure label="First rows" value={trace.firstRows ? formatTime(trace.firstRows.after) : '–'}>
          {trace.firstRows && `after ${formatBytes(trace.firstRows.bytes)}`}
        </Figure>
        <Figure label="Data from cache" value={formatBytes(sizeOf(cached))} />
        <Figure label="Footers from cache" value={footers ? formatCount(footers.cached) : '–'}>
          {footers && `of ${formatCount(footers.cached + footers.fetched)}`}
        </Figure>
      </dl>
      {viewer.stopped ? (
        <button type="button" onClick={() => viewer.ask({})}>
          Run again
        </button>
      ) : (
        <button type="button" disabled={!trace.busy} onClick={() => viewer.stop()}>
          Stop
        </button>
      )}
    </div>
  )
}
