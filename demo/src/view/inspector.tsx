import type { JSX } from 'preact'
import { useRef, useState } from 'preact/hooks'
import type { ChartChoice } from '../model/chart.ts'
import { rowsSnippet } from '../model/snippet.ts'
import type { Viewer } from '../model/viewer.ts'
import { ChartPanel } from './chart-panel.tsx'
import { CodePanel } from './code-panel.tsx'
import { keyOf, useDraft } from './hooks.ts'
import { MetadataPanel } from './metadata-panel.tsx'
import { PlanPanel } from './plan-panel.tsx'
import { Tabs } from './tabs.tsx'
import { Waterfall } from './waterfall.tsx'

const TABS = ['Waterfall', 'Chart', 'Plan', 'Metadata', 'Code'] as const

interface Props {
  viewer: Viewer
  hovered: number | undefined
  onHover(request: number | undefined): void
}

export function Inspector({ viewer, hovered, onHover }: Props): JSX.Element {
  const { opened, pricing, relation, result, trace, view } = viewer
  const [tab, setTab] = useState<(typeof TABS)[number]>('Waterfall')
  const [choice, setChoice] = useDraft<ChartChoice | undefined>(undefined, relation)
  const subject = opened && { view, opened, access: viewer.access }

  const section = useRef<HTMLElement>(null)

  const choose = (name: typeof tab, byClick: boolean): void => {
    setTab(name)
    // The panel starts below the window, which the grid fills.
    if (byClick) requestAnimationFrame(() => section.current?.scrollIntoView({ block: 'nearest' }))
  }

  let panel = <p class="empty">Nothing to show yet.</p>
  if (tab === 'Waterfall') panel = <Waterfall trace={trace} hovered={hovered} onHover={onHover} />
  else if (tab === 'Plan' && opened && result?.plan) panel = <PlanPanel plan={result.plan} opened={opened} />
  else if (tab === 'Metadata' && opened?.files.length)
    panel = <MetadataPanel key={keyOf(opened)} opened={opened} trace={trace} />
  else if (tab === 'Code' && subject && result) panel = <CodePanel code={rowsSnippet(subject, result)} />
  else if (tab === 'Chart' && subject && pricing && result && result.error === undefined) {
    panel = <ChartPanel key={keyOf(result.relation)} {...{ subject, pricing, result, choice }} onChoose={setChoice} />
  }

  return (
    <section ref={section} class="card" aria-label="Behind the rows">
      <Tabs label="Behind the rows" names={TABS} chosen={tab} panel="panel" onChoose={choose} />
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the panel scrolls, so the keyboard must reach it */}
      <div key={tab} id="panel" class="panel" role="tabpanel" aria-labelledby={`tab-${tab}`} tabIndex={0}>
        {panel}
      </div>
    </section>
  )
}
