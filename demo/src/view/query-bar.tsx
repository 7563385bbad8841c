import type { JSX } from 'preact'
import { selectRows } from '../model/query.ts'
import { conditionsOf } from '../model/sql-text.ts'
import { lineOf } from '../model/value-text.ts'
import type { Viewer } from '../model/viewer.ts'
import { FilterBox } from './filter-box.tsx'
import { useDraft } from './hooks.ts'
import { SqlPanel } from './sql-panel.tsx'
import { Tabs } from './tabs.tsx'

const TABS = ['Rows', 'SQL'] as const

/** What decides the grid's rows: the files' own or a statement's, and a filter on those. */
export function QueryBar({ viewer }: { viewer: Viewer }): JSX.Element {
  const { relation, view } = viewer
  const { statement, query } = view
  const [tab, setTab] = useDraft<(typeof TABS)[number]>(statement ? 'SQL' : 'Rows', statement)
  // Until something is typed, the editor holds the view that the grid shows.
  const ofView = relation?.dataset ? selectRows(relation, query) : 'SELECT *\nFROM data'
  const [text, setText] = useDraft(statement?.text ?? ofView, statement)
  const conditions = conditionsOf(query.where)

  const choose = (name: typeof tab): void => {
    setTab(name)
    if (name === 'Rows' && statement) viewer.runStatement(undefined)
  }
  const remove = (at: number): void => {
    viewer.ask({ where: conditions.toSpliced(at, 1).join(' AND ') })
    document.querySelector<HTMLElement>('[role=grid]')?.focus()
  }

  return (
    <div class={tab === 'SQL' ? 'query with-sql' : 'query'}>
      <Tabs label="What the grid shows" names={TABS} chosen={tab} panel="query" onChoose={choose} />
      <div id="query">
        {tab === 'SQL' && <SqlPanel viewer={viewer} text={text} onEdit={setText} />}
        {tab === 'Rows' && <FilterBox viewer={viewer} />}
        {conditions.length > 0 && (
          <ul class="conditions" aria-label="Conditions">
            {conditions.map((condition, at) => (
              <li key={at}>
                <code title={condition}>{lineOf(condition)}</code>
                <button type="button" aria-label={`Remove ${condition}`} onClick={() => remove(at)}>
                  ×
                </button>
              </li>
            ))}
          </ul>
        )}
      </div>
    </div>
  )
}
