import type { JSX } from 'preact'
import { useRef } from 'preact/hooks'
import { formatCount, plural } from '../model/format.ts'
import type { Result } from '../model/result.ts'
import type { Viewer } from '../model/viewer.ts'
import { ExportControl } from './export-control.tsx'
import { FilterBox } from './filter-box.tsx'
import { Grid, type GridHandle } from './grid.tsx'
import { keyOf, useDraft } from './hooks.ts'
import { Problem } from './problem.tsx'
import { RowDetail } from './row-detail.tsx'

function countText({ matches, seen, length }: Result): string {
  if (matches === undefined) return seen === 0 ? '' : `${formatCount(seen)}+ rows`
  return length < matches ? `Top ${formatCount(length)} of ${plural(matches, 'row')}` : plural(matches, 'row')
}

export function Rows({ viewer }: { viewer: Viewer }): JSX.Element {
  const { result, opened, view, error } = viewer
  const grid = useRef<GridHandle>(null)
  const [target, setTarget] = useDraft('', result)
  const [detail, setDetail] = useDraft<number | undefined>(undefined, result)
  const detailRow = detail === undefined ? undefined : result?.row(detail)

  const sortBy = (column: string): void => {
    const current = view.query.sort?.column === column ? view.query.sort.direction : undefined
    viewer.ask({ sort: current === 'desc' ? undefined : { column, direction: current ? 'desc' : 'asc' } })
  }
  const goTo = (event: Event): void => {
    event.preventDefault()
    const row = Number(target.replace(/\D/g, ''))
    if (row > 0) grid.current?.goTo(row - 1)
  }

  let body = <p class="empty">{viewer.stopped ? 'Stopped.' : 'Opening…'}</p>
  if (error !== undefined) body = <Problem error={error} viewer={viewer} />
  else if (result && opened) {
    body = (
      <Grid
        key={keyOf(opened)}
        handle={grid}
        result={result}
        sort={view.query.sort}
        onSort={sortBy}
        onOpen={setDetail}
      />
    )
  }

  return (
    <section class="rows" aria-label="Rows">
      <FilterBox viewer={viewer} />
      {body}
      <div class="row-tools">
        <span class="count" role="status">
          {result && error === undefined && countText(result)}
        </span>
        {result && !result.stopped && result.matches === undefined && result.seen > 0 && (
          <button type="button" class="quiet" onClick={() => result.count()}>
            Count all
          </button>
        )}
        <form onSubmit={goTo}>
          <input
            type="text"
            inputMode="numeric"
            enterkeyhint="go"
            aria-label="Go to row"
            placeholder="Go to row"
            value={target}
            onInput={(event) => setTarget(event.currentTarget.value)}
          />
        </form>
        <ExportControl viewer={viewer} />
      </div>
      {result && detail !== undefined && detailRow && (
        <RowDetail index={detail} row={detailRow} fields={result.fields} onClose={() => setDetail(undefined)} />
      )}
    </section>
  )
}
