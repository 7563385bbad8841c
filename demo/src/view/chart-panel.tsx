import { DataType } from 'apache-arrow'
import type { JSX } from 'preact'
import { useEffect, useMemo } from 'preact/hooks'
import { CHART_UNITS, type Chart, type ChartChoice, chartOf, isChartKey, MEASURES } from '../model/chart.ts'
import type { Cost, Pricing } from '../model/cost.ts'
import { formatBytes, isNumeric, isTemporal, plainType } from '../model/format.ts'
import { MAX_LISTED } from '../model/limits.ts'
import type { Result } from '../model/result.ts'
import { chartSnippet, type Subject } from '../model/snippet.ts'
import { Choice } from './choice.tsx'
import { CodePanel } from './code-panel.tsx'
import { Drawing } from './drawing.tsx'
import { useDraft } from './hooks.ts'

const HEIGHT = 300

interface Props {
  subject: Subject
  pricing: Pricing
  result: Result
  choice: ChartChoice | undefined
  onChoose(choice: ChartChoice): void
}

export function ChartPanel({ subject, pricing, result, choice: chosen, onChoose }: Props): JSX.Element {
  const keys = result.relation.schema.fields.filter(isChartKey).slice(0, MAX_LISTED)
  const usual = keys.find(({ type }) => isTemporal(type) || DataType.isUtf8(plainType(type))) ?? keys[0]
  const choice = chosen ?? (usual && { key: usual, unit: 'week' as const })
  if (!choice) return <p class="empty">A chart needs a column of text, numbers or times.</p>

  const { key, unit, measure } = choice
  const chart = chartOf(choice, result.matching())
  const names = Object.keys(MEASURES) as (keyof typeof MEASURES)[]
  const measures = keys
    .filter(({ type }) => isNumeric(type))
    .flatMap((field) => names.map((name) => ({ name, column: field.name })))
  const idOf = (one: ChartChoice['measure']): string => (one ? `${one.name} ${one.column}` : '')
  return (
    <div class="chart">
      <div class="pickers">
        <Choice
          label="Key"
          value={key.name}
          options={keys.map(({ name }) => [name, name])}
          onChange={(name) => onChoose({ ...choice, key: keys.find((field) => field.name === name) ?? key })}
        />
        {isTemporal(key.type) && (
          <Choice
            label="By"
            value={unit}
            options={CHART_UNITS.map((one) => [one, one])}
            onChange={(one) => onChoose({ ...choice, unit: one })}
          />
        )}
        <Choice
          label="Measure"
          value={idOf(measure)}
          options={[
            ['', 'rows'],
            ...measures.map((one): [string, string] => [idOf(one), `${MEASURES[one.name]} of ${one.column}`]),
          ]}
          onChange={(id) => onChoose({ ...choice, measure: measures.find((one) => idOf(one) === id) })}
        />
      </div>
      <PricedDrawing {...{ chart, pricing, result }} />
      <CodePanel code={chartSnippet(subject, chart)} />
    </div>
  )
}

/** A chart that costs much waits for a click, and so does the next one. */
function PricedDrawing({ chart, pricing, result }: { chart: Chart } & Pick<Props, 'pricing' | 'result'>): JSX.Element {
  const owner = useMemo(() => ({}), [chart.statement, result])
  const [cost, setCost] = useDraft<Cost | undefined>(undefined, owner)
  const [isAsked, setAsked] = useDraft(false, chart.statement)
  useEffect(() => {
    if (isAsked || cost?.isSmall) return
    // If the plan fails, so will the drawing, which says why.
    pricing.costOf(result, chart.statement).then(setCost, () => setCost({ bytes: undefined, isSmall: true }))
  }, [owner, result.fetches])

  if (isAsked) return <Drawing {...{ chart, result }} height={HEIGHT} />
  if (cost?.isSmall) {
    const onPastBudget = (): void => setCost({ bytes: undefined, isSmall: false })
    return <Drawing {...{ chart, result, onPastBudget }} height={HEIGHT} maxFetchBytes={pricing.unaskedBytes} />
  }
  return (
    <div class="drawing" aria-busy={!cost} style={{ minHeight: `${HEIGHT}px` }}>
      {cost && (
        <button type="button" class="primary" onClick={() => setAsked(true)}>
          Draw it{cost.bytes !== undefined && `, for about ${formatBytes(cost.bytes)}`}
        </button>
      )}
    </div>
  )
}
