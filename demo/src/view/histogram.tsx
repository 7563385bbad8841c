import type { Field } from 'apache-arrow'
import type { JSX } from 'preact'
import { useState } from 'preact/hooks'
import { rangeCondition } from '../model/binning.ts'
import { plural } from '../model/format.ts'
import type { Bar } from '../model/summary.ts'

interface Props {
  field: Field
  bars: Bar[]
  /** The same bars under another column's brush. */
  brushed: Bar[] | undefined
  /** Hears the condition under this column's brush while it moves, and undefined when it lifts. */
  onBrush(condition: string | undefined): void
  onFilter(condition: string): void
}

/** The bar that is pointed at, and the one where a drag began. */
interface Brush {
  at: number
  anchor?: number
}

/** A bar of a few rows must still be seen. */
const LEAST_HEIGHT = 0.04

export function Histogram({ field, bars, brushed, onBrush, onFilter }: Props): JSX.Element {
  const [brush, setBrush] = useState<Brush>()
  const low = bars[0].from.at
  const span = bars[bars.length - 1].to.at - low

  const barsUnder = ({ at, anchor = at }: Brush): Bar[] => bars.slice(Math.min(at, anchor), Math.max(at, anchor) + 1)
  const conditionOf = (some: Bar[]): string => rangeCondition(field, some[0].from, some[some.length - 1].to)
  const describe = (some: Bar[]): string => {
    const count = some.reduce((sum, bar) => sum + bar.count, 0)
    return `${some[0].from.text} to ${some[some.length - 1].to.text}: ${plural(count, 'row')}`
  }
  const move = (next: Brush | undefined): void => {
    setBrush(next)
    if (brush?.anchor !== undefined || next?.anchor !== undefined) onBrush(next && conditionOf(barsUnder(next)))
  }
  const apply = (done: Brush): void => {
    onBrush(undefined)
    setBrush(undefined)
    onFilter(conditionOf(barsUnder(done)))
  }

  const barAt = (event: PointerEvent): number => {
    const box = (event.currentTarget as Element).getBoundingClientRect()
    const place = low + ((event.clientX - box.left) / box.width) * span
    return Math.max(
      0,
      bars.findLastIndex(({ from }) => from.at <= place),
    )
  }
  const onKeyDown = (event: KeyboardEvent): void => {
    const { at, anchor = at } = brush ?? { at: 0 }
    const moves: Record<string, number | undefined> = {
      ArrowLeft: at - 1,
      ArrowRight: at + 1,
      Home: 0,
      End: bars.length,
    }
    const to = moves[event.key]
    if (to !== undefined) {
      const next = Math.max(0, Math.min(bars.length - 1, to))
      move({ at: next, anchor: event.shiftKey ? anchor : next })
    } else if (event.key === 'Enter' || event.key === ' ') {
      // This histogram is about to be replaced.
      ;(event.currentTarget as Element).closest<HTMLElement>('[role=grid]')?.focus()
      apply({ at, anchor })
    } else if (event.key === 'Escape') move(undefined)
    else return
    event.preventDefault()
  }

  const chosen = brush ? barsUnder(brush) : []
  const draw = (some: Bar[], name?: string): JSX.Element[] => {
    const tallest = Math.max(...some.map(({ count }) => count))
    return some.map((bar) => {
      const height = Math.max(LEAST_HEIGHT, bar.count / tallest)
      const width = (0.9 * (bar.to.at - bar.from.at)) / span
      const box = { x: (bar.from.at - low) / span, y: 1 - height, width, height }
      return <rect key={bar.from.at} class={chosen.includes(bar) ? 'chosen' : name} {...box} />
    })
  }

  return (
    <div
      class="histogram"
      role="slider"
      tabIndex={0}
      aria-label={`Histogram of ${field.name}. Shift and an arrow choose several bars, and Enter filters by them.`}
      aria-valuemin={1}
      aria-valuemax={bars.length}
      aria-valuenow={(brush?.at ?? 0) + 1}
      aria-valuetext={describe(brush ? chosen : bars)}
      onKeyDown={onKeyDown}
      onFocus={() => setBrush((current) => current ?? { at: 0 })}
      onBlur={() => move(undefined)}
      onPointerDown={(event) => {
        event.currentTarget.setPointerCapture(event.pointerId)
        move({ anchor: barAt(event), at: barAt(event) })
      }}
      onPointerMove={(event) => move({ anchor: event.buttons ? brush?.anchor : undefined, at: barAt(event) })}
      onPointerUp={(event) => brush?.anchor !== undefined && apply({ ...brush, at: barAt(event) })}
      onPointerLeave={() => move(undefined)}
    >
      <svg aria-hidden="true" viewBox="0 0 1 1" preserveAspectRatio="none">
        <g>{draw(bars, brushed && 'whole')}</g>
        {brushed && <g class="brushed">{draw(brushed)}</g>}
      </svg>
      {brush && <span class="tip">{describe(chosen)}</span>}
    </div>
  )
}
