import { formatBytes } from '../../base/format-bytes.ts'
import { sum } from '../../base/sum.ts'
import type { FilePlan, Plan } from '../reports.ts'

const COLUMNS_SHOWN = 5
/** Gaps and the cache are named once they change the cost by this share. */
const NOTABLE_SHARE = 0.05

/** A plan in a few lines: what it costs, what is skipped and why, and the columns that cost most. */
export function summarizePlan({ bytes, likely }: Pick<Plan, 'bytes' | 'likely'>, files: FilePlan[]): string {
  const groups = files.flatMap((file) => file.rowGroups)
  const lines = [
    `Likely ${formatBytes(likely.bytes)} in ${count(likely.requests, 'request')}; at most ${formatBytes(bytes)} before merging.`,
    describeParts(files, 'file'),
    ...(groups.length > 0 ? [describeParts(groups, 'row group')] : []),
  ]
  const columns = new Map<string, { bytes: number; late: boolean }>()
  for (const { column, likelyBytes, late } of groups.flatMap((group) => group.columns)) {
    const known = columns.get(column)
    if (likelyBytes > 0) columns.set(column, { bytes: (known?.bytes ?? 0) + likelyBytes, late: late || !!known?.late })
  }
  const costs = [...columns].sort(([, a], [, b]) => b.bytes - a.bytes)
  const addLine = (amount: number, what: string): unknown => lines.push(`${formatBytes(amount).padStart(9)}  ${what}`)
  for (const [name, cost] of costs.slice(0, COLUMNS_SHOWN))
    addLine(cost.bytes, cost.late ? `${name}, for the pages of the rows that are picked` : name)
  const others = costs.slice(COLUMNS_SHOWN)
  if (others.length > 0)
    addLine(
      sum(others, ([, cost]) => cost.bytes),
      count(others.length, 'other column'),
    )
  const wanted = sum(costs, ([, cost]) => cost.bytes)
  const extra = sum(groups, (group) => group.likely.bytes) - wanted
  if (Math.abs(extra) > NOTABLE_SHARE * wanted) {
    addLine(
      Math.abs(extra),
      extra > 0 ? 'gaps between merged ranges, and dictionaries that rule rows out' : 'of these are cached',
    )
  }
  return lines.join('\n')
}

function describeParts(parts: { skipped?: string }[], noun: string): string {
  const reasons = new Map<string, number>()
  for (const { skipped } of parts) if (skipped) reasons.set(skipped, (reasons.get(skipped) ?? 0) + 1)
  const read = `Reads ${parts.length - sum(reasons.values(), (each) => each)} of ${count(parts.length, noun)}`
  return reasons.size === 0
    ? `${read}.`
    : `${read}. Skipped: ${[...reasons].map(([reason, each]) => `${each} (${reason})`).join(', ')}.`
}

function count(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? '' : 's'}`
}
