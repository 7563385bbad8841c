import type { JSX } from 'preact'
import { dashboardOf } from '../model/dashboard.ts'
import type { Result } from '../model/result.ts'
import type { Viewer } from '../model/viewer.ts'
import { Drawing } from './drawing.tsx'

const TILE_HEIGHT = 170

export function Dashboard({ viewer, result }: { viewer: Viewer; result: Result }): JSX.Element {
  return (
    <section class="card dashboard" aria-label="Dashboard">
      {dashboardOf(result.matching()).map((chart) => (
        <Drawing key={chart.valueLabel} chart={chart} result={result} height={TILE_HEIGHT}>
          <button
            type="button"
            class="quiet"
            aria-label={`Open the SQL of ${chart.valueLabel}`}
            onClick={() => viewer.runStatement({ text: chart.statement, mayReadAddresses: false })}
          >
            Open the SQL
          </button>
        </Drawing>
      ))}
    </section>
  )
}
