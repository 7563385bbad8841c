import type { TableVersion } from 'parquet-fetch'
import type { JSX } from 'preact'
import { useEffect, useState } from 'preact/hooks'
import { formatCount, plural } from '../model/format.ts'
import { MAX_LISTED } from '../model/limits.ts'
import type { Opened } from '../model/opened.ts'
import { explainError } from '../model/remedies.ts'
import type { Viewer } from '../model/viewer.ts'
import { Choice } from './choice.tsx'

const titleOf = ({ version, time }: TableVersion): string =>
  `${version}, ${time.toISOString().slice(0, 16).replace('T', ' ')} UTC`

/** For a table: its versions, and how many of its files the filter leaves. */
export function TableBar({ viewer, opened: { dataset } }: { viewer: Viewer; opened: Opened }): JSX.Element | null {
  const { view, result } = viewer
  const [versions, setVersions] = useState<TableVersion[]>([])
  useEffect(() => {
    if (!dataset.table) return
    viewer.trace
      .record((onRequest) => dataset.history({ onRequest }))
      .then(setVersions, (error) => viewer.notify(`The versions could not be listed. ${explainError(error)}`))
  }, [dataset])
  if (!dataset.table) return null

  const { format, version } = dataset.table
  const options = versions.slice(0, MAX_LISTED).map((one): [string, string] => [one.version, titleOf(one)])
  if (!options.some(([listed]) => listed === version)) options.push([version, version])
  const left = result?.plan?.files.filter(({ skipped }) => skipped !== 'partition' && skipped !== 'statistics').length
  const files = plural(dataset.files.length, 'file')
  const choose = (chosen: string): void =>
    viewer.openAgain({ read: { ...view.read, settings: { ...view.read.settings, version: chosen } }, row: 0 })
  return (
    <div class="bar pickers">
      <b>
        <span class="format">{format}</span> table
      </b>
      <Choice label="Version" value={version} options={options} onChange={choose} />
      <span class="note">
        {view.query.where && left !== undefined
          ? `Pruning left ${formatCount(left)} of ${files}; the Plan tab names them.`
          : files}
      </span>
    </div>
  )
}
