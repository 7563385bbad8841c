import type { Field } from 'apache-arrow'
import type { JSX } from 'preact'
import { useRef } from 'preact/hooks'
import { formatBytes, formatShare, plural } from '../model/format.ts'
import type { Result } from '../model/result.ts'
import type { Summaries } from '../model/summaries.ts'
import type { Share, Summary } from '../model/summary.ts'
import { Histogram } from './histogram.tsx'
import { useSeen } from './hooks.ts'

interface Props {
  field: Field
  result: Result
  summaries: Summaries
  onFilter(condition: string): void
}

export function ColumnSummary({ field, result, summaries, onFilter }: Props): JSX.Element {
  const frame = useRef<HTMLDivElement>(null)
  useSeen(frame, () => summaries.see(field), [summaries, field])
  const state = summaries.stateOf(result, field.name)
  const ask = (): void => void summaries.ask([field])

  let content: JSX.Element | undefined
  if (state === 'loading') content = <span class="waiting" aria-busy="true" />
  else if (state && 'summary' in state) {
    const { summary, brushed } = state
    content = (
      <>
        {summary.bars && (
          <Histogram
            field={field}
            bars={summary.bars}
            brushed={brushed && (brushed.bars ?? [])}
            onBrush={(condition) => summaries.brush(condition ? { column: field.name, condition } : undefined)}
            onFilter={onFilter}
          />
        )}
        <Shares summary={brushed ?? summary} onFilter={onFilter} />
      </>
    )
  } else if (state && 'error' in state) {
    content = (
      <button type="button" class="ask" title={state.error} onClick={ask}>
        Try again <span>No summary</span>
      </button>
    )
  } else if (state) {
    content = (
      <button type="button" class="ask" onClick={ask}>
        Summarise {state.cost?.bytes !== undefined && <span>{formatBytes(state.cost.bytes)}</span>}
      </button>
    )
  }
  return (
    <div ref={frame} class="summary">
      {content}
    </div>
  )
}

function Shares({
  summary: { rows, apart, top },
  onFilter,
}: { summary: Summary } & Pick<Props, 'onFilter'>): JSX.Element {
  const button = ({ label, condition, count }: Share, classes: string, hasRoom: boolean): JSX.Element => (
    <button
      key={condition}
      type="button"
      class={classes}
      title={`${label}: ${plural(count, 'row')}, ${formatShare(count, rows)}`}
      style={{ '--share': `${(100 * count) / rows}%` }}
      onClick={() => onFilter(condition)}
    >
      <span>{label}</span>
      {hasRoom && formatShare(count, rows)}
    </button>
  )
  return (
    <>
      {top?.slice(0, apart.length > 0 ? 2 : 3).map((share) => button(share, 'share', true))}
      {apart.length > 0 && (
        <div class="apart">{apart.map((share) => button(share, 'share null', apart.length === 1))}</div>
      )}
      {apart.length === 0 && !top && <span class="no-nulls">no nulls</span>}
    </>
  )
}
