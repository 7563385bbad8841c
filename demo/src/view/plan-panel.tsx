import type { ColumnPlan, Plan, SkipReason } from 'parquet-fetch'
import type { JSX } from 'preact'
import { fileKey, formatBytes, formatCount, plural, REASONS, shortName } from '../model/format.ts'
import { MAX_LISTED } from '../model/limits.ts'
import type { Opened } from '../model/opened.ts'
import { sizeOf } from '../model/ranges.ts'

interface Line {
  part: string
  bytes?: number
  note: string
  nested?: boolean
}

/** Skipped for these reasons, a file still holds rows that match. */
const OUT_OF_SIGHT: SkipReason[] = ['offset', 'limit']

/** Joins neighbours that are skipped for the same reason, unless it is one of `apart`. */
function runsOf<Part extends { skipped?: SkipReason }>(
  parts: Part[],
  apart: SkipReason[] = [],
): { first: Part; from: number; to: number }[] {
  const runs: { first: Part; from: number; to: number }[] = []
  parts.forEach((part, index) => {
    const last = runs.at(-1)
    if (last && part.skipped && part.skipped === last.first.skipped && !apart.includes(part.skipped)) last.to = index
    else runs.push({ first: part, from: index, to: index })
  })
  return runs
}

function columnLine({ column, read, skipped, late }: ColumnPlan): Line {
  const notes = [...new Set(skipped.map(({ reason }) => reason))].map(
    (reason) =>
      `${formatBytes(sizeOf(skipped.filter((range) => range.reason === reason)))} skipped: ${REASONS[reason]}`,
  )
  if (late) notes.unshift('Read only where a row survives')
  return { part: column, bytes: read.length > 0 ? sizeOf(read) : undefined, note: notes.join(' · '), nested: true }
}

function linesOf(plan: Plan, { files }: Opened): Line[] {
  const names = new Map(files.map(({ key, name }) => [key, name]))
  const lines: Line[] = []
  for (const { first: file, from, to } of runsOf(plan.files, OUT_OF_SIGHT)) {
    if (lines.length > MAX_LISTED) break
    const name = names.get(fileKey(file)) ?? shortName(file.url)
    if (file.skipped) {
      lines.push({
        part: from === to ? name : `${name} and ${plural(to - from, 'more file')}`,
        note: `Skipped: ${REASONS[file.skipped]}`,
      })
      continue
    }
    if (plan.files.length > 1 || file.rowGroups.length === 0) lines.push({ part: name, bytes: file.bytes, note: '' })
    for (const run of runsOf(file.rowGroups)) {
      const { index, skipped, columns, numRows } = run.first
      const part = run.from === run.to ? `Row group ${index}` : `Row groups ${index}–${file.rowGroups[run.to].index}`
      if (skipped) lines.push({ part, note: `Skipped: ${REASONS[skipped]}` })
      else {
        lines.push({
          part,
          bytes: sizeOf(columns.flatMap(({ read }) => read)),
          note: `Holds ${plural(numRows, 'row')}`,
        })
        lines.push(...columns.slice(0, MAX_LISTED).map(columnLine))
      }
    }
  }
  return lines
}

export function PlanPanel({ plan, opened }: { plan: Plan; opened: Opened }): JSX.Element {
  const lines = linesOf(plan, opened)
  return (
    <table>
      <caption>
        The rows on screen need at most {formatBytes(plan.bytes)} of data, before nearby ranges are merged.
        {lines.length > MAX_LISTED && ` The first ${formatCount(MAX_LISTED)} lines of the plan follow.`}
      </caption>
      <thead>
        <tr>
          <th scope="col">Part</th>
          <th scope="col" class="number">
            Reads
          </th>
          <th scope="col" class="wide">
            Why
          </th>
        </tr>
      </thead>
      <tbody>
        {lines.slice(0, MAX_LISTED).map(({ part, bytes, note, nested }, index) => (
          <tr key={index}>
            <th scope="row" class={nested ? 'nested' : undefined}>
              {part}
            </th>
            <td class="number">{bytes === undefined ? '–' : formatBytes(bytes)}</td>
            <td class="dim">{note}</td>
          </tr>
        ))}
      </tbody>
    </table>
  )
}
