import type { Field } from 'apache-arrow'
import type { JSX } from 'preact'
import { useRef } from 'preact/hooks'
import { formatBytes, formatCount, formatType, isSortable, plural } from '../model/format.ts'
import type { SettingName } from '../model/read-settings.ts'
import type { Result } from '../model/result.ts'
import { withCondition } from '../model/sql-text.ts'
import { parseRowNumber } from '../model/typed-text.ts'
import type { Viewer } from '../model/viewer.ts'
import { ColumnSummary } from './column-summary.tsx'
import { ExportControl } from './export-control.tsx'
import { Grid, type GridHandle } from './grid.tsx'
import { keyOf, useDraft } from './hooks.ts'
import { Problem } from './problem.tsx'
import { QueryBar } from './query-bar.tsx'
import { RowDetail } from './row-detail.tsx'
import { TableBar } from './table-bar.tsx'

const DIFFERENCES_SHOWN = 2

function countText({ matches, seen }: Result): string {
  if (matches === undefined) return seen === 0 ? '' : `${formatCount(seen)}+ rows`
  return plural(matches, 'row')
}

export function Rows({ viewer, onSettings }: { viewer: Viewer; onSettings(focus: SettingName): void }): JSX.Element {
  const { result, opened, summaries, view, error } = viewer
  const grid = useRef<GridHandle>(null)
  const [detail, setDetail] = useDraft<number | undefined>(undefined, result)
  const detailRow = detail === undefined ? undefined : result?.row(detail)

  const sortBy = (field: Field): void => {
    const { name: column } = field
    const { sort } = viewer.view.query
    const current = sort?.column === column ? sort.direction : undefined
    if (!isSortable(field.type)) viewer.notify(`“${column}” is a ${formatType(field)}, which has no order to sort by.`)
    else viewer.ask({ sort: current === 'desc' ? undefined : { column, direction: current ? 'desc' : 'asc' } })
  }

  let body = <p class="empty">{viewer.stopped ? 'Stopped.' : opened ? 'Running…' : 'Opening…'}</p>
  if (view.lacksSecret) {
    body = (
      <p class="empty">A link leaves out keys and signatures. Enter yours above, and press Open to see its query.</p>
    )
  } else if (error !== undefined) body = <Problem error={error} viewer={viewer} onSettings={onSettings} />
  else if (result && summaries) {
    body = (
      <Grid
        key={keyOf(result.relation)}
        handle={grid}
        result={result}
        summaryOf={(field) => (
          <ColumnSummary
            {...{ field, result, summaries }}
            onFilter={(condition) => viewer.ask({ where: withCondition(view.query.where, condition) })}
          />
        )}
        onSort={sortBy}
        onOpen={setDetail}
        onScrolled={(row) => viewer.scrolledTo(row)}
      />
    )
  }

  return (
    <section class="rows" aria-label="Rows">
      {opened && <TableBar key={keyOf(opened)} viewer={viewer} opened={opened} />}
      <QueryBar viewer={viewer} />
      <Differences sentences={opened?.differences ?? []} />
      <p class="bar notice" role="status">
        {viewer.notice}
      </p>
      {body}
      <RowTools viewer={viewer} onGoTo={(row) => grid.current?.goTo(row)} />
      {result && detail !== undefined && detailRow && (
        <RowDetail index={detail} row={detailRow} result={result} onClose={() => setDetail(undefined)} />
      )}
    </section>
  )
}

function Differences({ sentences }: { sentences: string[] }): JSX.Element | null {
  if (sentences.length === 0) return null
  const start = `The files differ, and all their columns are shown. ${sentences.slice(0, DIFFERENCES_SHOWN).join(' ')}`
  if (sentences.length <= DIFFERENCES_SHOWN) return <p class="bar differences">{start}</p>
  return (
    <details class="bar differences">
      <summary>
        {start} And {formatCount(sentences.length - DIFFERENCES_SHOWN)} more.
      </summary>
      {sentences.slice(DIFFERENCES_SHOWN).join(' ')}
    </details>
  )
}

function RowTools({ viewer, onGoTo }: { viewer: Viewer; onGoTo(row: number): void }): JSX.Element {
  const { result, summaries, error } = viewer
  const { sort } = viewer.view.query
  const [target, setTarget] = useDraft('', result)
  const live = result && !result.stopped ? result : undefined
  const waiting = live && summaries?.waiting

  const goTo = (event: Event): void => {
    event.preventDefault()
    const row = parseRowNumber(target)
    viewer.notify(row === undefined ? 'Give a row’s number, such as 1200, 500k or 1e6.' : '')
    if (row !== undefined) onGoTo(row - 1)
  }

  return (
    <div class="row-tools">
      <span class="count" role="status">
        {result && error === undefined && countText(result)}
      </span>
      {live && live.matches === undefined && live.seen > 0 && (
        <button type="button" class="quiet" onClick={() => live.count()}>
          Count all
        </button>
      )}
      {sort && (
        <button type="button" class="quiet" onClick={() => viewer.ask({ sort: undefined })}>
          Stop sorting by {sort.column}
        </button>
      )}
      {waiting && waiting.fields.length > 1 && (
        <button type="button" class="quiet" onClick={() => summaries?.ask(waiting.fields)}>
          Summarise all{waiting.cost?.bytes !== undefined && `, ${formatBytes(waiting.cost.bytes)}`}
        </button>
      )}
      <form onSubmit={goTo}>
        <input
          type="text"
          enterkeyhint="go"
          aria-label="Go to row"
          placeholder="Go to row"
          value={target}
          onInput={(event) => setTarget(event.currentTarget.value)}
        />
      </form>
      <ExportControl viewer={viewer} />
    </div>
  )
}
