import type { ComponentChildren, JSX } from 'preact'
import { useEffect, useMemo, useRef } from 'preact/hooks'
import { type Chart, pointsOf } from '../model/chart.ts'
import { formatBytes, formatTime } from '../model/format.ts'
import { explainError } from '../model/remedies.ts'
import type { Result } from '../model/result.ts'
import { useDraft, useSize } from './hooks.ts'

interface Props {
  chart: Chart
  result: Result
  /** Of a line or of columns, and the least for bars. */
  height: number
  maxFetchBytes?: number
  /** Hears that the budget was too small. */
  onPastBudget?(): void
  children?: ComponentChildren
}

interface Outcome {
  note: string
  draw?(width: number): Element
}

/** Runs a chart's statement and draws it, with what that took. */
export function Drawing({ chart, result, height, maxFetchBytes, onPastBudget, children }: Props): JSX.Element {
  const frame = useRef<HTMLDivElement>(null)
  const { width } = useSize(frame)
  const owner = useMemo(() => ({}), [chart.statement, result, maxFetchBytes])
  const [outcome, setOutcome] = useDraft<Outcome | undefined>(undefined, owner)

  useEffect(() => {
    const controller = new AbortController()
    const { signal } = controller
    async function load(): Promise<Outcome> {
      const began = performance.now()
      const running = result.run(chart.statement, { signal, maxFetchBytes })
      const timed = running.then((answer) => ({ ...answer, time: performance.now() - began }))
      const [{ draw }, { rows, metrics, time }] = await Promise.all([import('./plot.ts'), timed])
      const { points, notes } = pointsOf(chart, rows)
      const cost = `${formatTime(time)}, ${formatBytes(metrics.bytesFetched)} fetched.`
      return { note: [...notes, cost].join(' '), draw: (pixels) => draw(chart, points, { width: pixels, height }) }
    }
    load().then(
      (loaded) => signal.aborted || setOutcome(loaded),
      (error) => {
        if (signal.aborted) return
        if (maxFetchBytes && error.code === 'LIMIT_EXCEEDED') onPastBudget?.()
        setOutcome({ note: result.stopped ? 'Stopped.' : explainError(error) })
      },
    )
    return () => controller.abort()
  }, [owner])
  useEffect(() => {
    // The last drawing stays until the next is ready, so that nothing jumps.
    if (outcome) frame.current?.replaceChildren(...(outcome.draw && width > 0 ? [outcome.draw(width)] : []))
  }, [outcome, width])

  return (
    <figure class="drawing" aria-busy={!outcome}>
      <div
        ref={frame}
        role="img"
        aria-label={`${chart.valueLabel} for each ${chart.keyLabel}`}
        style={{ minHeight: `${height}px` }}
      />
      <figcaption class="note">
        {outcome?.note ?? 'Drawing…'} {children}
      </figcaption>
    </figure>
  )
}
