import type { OutputFormat } from 'parquet-fetch'
import type { JSX } from 'preact'
import { useState } from 'preact/hooks'
import { FORMATS, guardsText } from '../model/export.ts'
import type { Viewer } from '../model/viewer.ts'
import { Choice } from './choice.tsx'

export function ExportControl({ viewer }: { viewer: Viewer }): JSX.Element {
  const { result, export: job } = viewer
  const [chosen, setFormat] = useState<OutputFormat>('parquet')
  const [raw, setRaw] = useState(false)
  const hasGeometry = Boolean(result?.geometries.length)
  const formats = (Object.keys(FORMATS) as OutputFormat[]).filter((name) => name !== 'geojson' || hasGeometry)
  const format = formats.includes(chosen) ? chosen : 'parquet'
  const running = job?.state === 'running' ? job : undefined

  return (
    <>
      <div class="export">
        <span class="note" role="status">
          {job?.state !== 'failed' && job?.text}
        </span>
        {running ? (
          <progress aria-label="Export" {...(running.progress === undefined ? {} : { value: running.progress })} />
        ) : (
          <Choice
            label="Export format"
            bare
            value={format}
            options={formats.map((name) => [name, FORMATS[name].title])}
            onChange={(name) => setFormat(name)}
          />
        )}
        <button
          type="button"
          disabled={!running && (!result || result.stopped)}
          onClick={() => (running ? running.cancel() : viewer.startExport(format, raw))}
        >
          {running ? 'Cancel' : 'Export'}
        </button>
      </div>
      {result && !running && guardsText(result, format) && (
        <p class="caveats note">
          <span>
            {raw
              ? 'A spreadsheet may run text that starts with =, +, - or @ as a formula.'
              : 'Text that starts with =, +, - or @ gets a leading apostrophe, so that no spreadsheet runs it.'}
          </span>
          <label>
            <input type="checkbox" checked={raw} onChange={(event) => setRaw(event.currentTarget.checked)} /> Raw text
          </label>
        </p>
      )}
      {job?.state === 'failed' && (
        <p class="caveats invalid" role="alert">
          {job.text}
          <button type="button" class="quiet" onClick={() => viewer.dismissExport()}>
            Dismiss
          </button>
        </p>
      )}
    </>
  )
}
