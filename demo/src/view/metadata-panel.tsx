import type { ChunkMetadata, Dataset } from 'parquet-fetch'
import type { JSX } from 'preact'
import { useEffect, useState } from 'preact/hooks'
import { formatBytes, formatCount, plural } from '../model/format.ts'
import { MAX_LISTED } from '../model/limits.ts'
import type { Opened } from '../model/opened.ts'
import { explainError } from '../model/remedies.ts'
import type { Trace } from '../model/trace.ts'
import { lineOf, textOf } from '../model/value-text.ts'
import { useDraft } from './hooks.ts'
import { Value } from './value.tsx'

const HEADINGS = ['Column', 'Type', 'Codec', 'Encodings', 'Stored', 'Unpacked', 'Nulls', 'Min', 'Max', 'Indexes']
const NUMERIC = new Set(['Stored', 'Unpacked', 'Nulls'])

export function MetadataPanel({ opened: { dataset, files }, trace }: { opened: Opened; trace: Trace }): JSX.Element {
  const [at, setAt] = useState({ file: 0, group: 0 })
  const { index, info, metadata: known } = files[at.file]
  // Most files of a table have not been opened yet.
  const [{ metadata, failure }, setLoaded] = useDraft({ metadata: known, failure: '' }, index)
  useEffect(() => {
    trace
      .record((onRequest) => dataset.metadata(index, { onRequest }))
      .then(
        (loaded) => setLoaded({ metadata: loaded, failure: '' }),
        (error) => setLoaded({ metadata: known, failure: explainError(error) }),
      )
  }, [index])
  const { rowGroups, footer, createdBy, keyValues } = metadata
  const group = rowGroups.at(at.group)
  const facts = [
    formatBytes(info.size),
    info.numRows !== undefined && plural(info.numRows, 'row'),
    footer
      ? `${plural(rowGroups.length, 'row group')} · ${formatBytes(footer.length)} footer`
      : failure || (!dataset.table && 'This format has no footer'),
    createdBy && `written by ${lineOf(createdBy)}`,
  ]
  return (
    <div class="metadata">
      <div class="pickers">
        <select
          aria-label="File"
          value={at.file}
          onChange={(event) => setAt({ file: event.currentTarget.selectedIndex, group: 0 })}
        >
          {files.map(({ key, name }, index) => (
            <option key={key} value={index}>
              {name}
            </option>
          ))}
        </select>
        {group && (
          <label>
            Row group
            <input
              type="number"
              min={0}
              max={rowGroups.length - 1}
              value={at.group}
              onChange={({ currentTarget: { valueAsNumber } }) =>
                setAt({ ...at, group: valueAsNumber in rowGroups ? valueAsNumber : 0 })
              }
            />
          </label>
        )}
        <span class="note">{facts.filter(Boolean).join(' · ')}</span>
      </div>
      {group && (
        <table>
          <caption>
            {plural(group.numRows, 'row')} from row {formatCount(group.firstRow + 1)} on
            {group.chunks.length > MAX_LISTED &&
              `; the first ${MAX_LISTED} of ${plural(group.chunks.length, 'column')}`}
          </caption>
          <thead>
            <tr>
              {HEADINGS.map((heading) => (
                <th key={heading} scope="col" class={NUMERIC.has(heading) ? 'number' : undefined}>
                  {heading}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {group.chunks.slice(0, MAX_LISTED).map((chunk) => (
              <ChunkRow key={chunk.column} chunk={chunk} dataset={dataset} />
            ))}
          </tbody>
        </table>
      )}
      {Object.entries(keyValues)
        .slice(0, MAX_LISTED)
        .map(([key, value]) => (
          <details key={key}>
            <summary>{lineOf(key)}</summary>
            <Value value={value} />
          </details>
        ))}
    </div>
  )
}

function ChunkRow({ chunk, dataset }: { chunk: ChunkMetadata; dataset: Dataset }): JSX.Element {
  const { min, max, nullCount } = chunk.statistics
  const type = dataset.schema.fields.find(({ name }) => name === chunk.column)?.type
  const bound = (value: unknown): string => (value === undefined ? '–' : textOf(value, type))
  const indexes = [chunk.hasPageIndex && 'page', chunk.hasBloomFilter && 'bloom'].filter(Boolean)
  return (
    <tr>
      <th scope="row">{chunk.column}</th>
      <td class="dim">{chunk.physicalType.toLowerCase()}</td>
      <td class="dim">{chunk.codec.toLowerCase()}</td>
      <td class="dim">{chunk.encodings.join(', ').toLowerCase()}</td>
      <td class="number">{formatBytes(chunk.length)}</td>
      <td class="number">{formatBytes(chunk.uncompressedBytes)}</td>
      <td class="number">{nullCount === undefined ? '–' : formatCount(nullCount)}</td>
      <td class="bound">{bound(min)}</td>
      <td class="bound">{bound(max)}</td>
      <td class="dim">{indexes.join(', ') || '–'}</td>
    </tr>
  )
}
