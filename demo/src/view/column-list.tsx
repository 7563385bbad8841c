import type { JSX } from 'preact'
import { useMemo } from 'preact/hooks'
import type { ColumnFacts } from '../model/column-facts.ts'
import { formatBytes, formatCount, formatType, plural } from '../model/format.ts'
import { MAX_LISTED } from '../model/limits.ts'
import { chooseColumns, columnsText, shownColumns } from '../model/query.ts'
import { lineOf } from '../model/value-text.ts'
import type { Viewer } from '../model/viewer.ts'
import { useDraft } from './hooks.ts'

const SEARCH_FROM = 20

export function ColumnList({ viewer }: { viewer: Viewer }): JSX.Element {
  const { opened, relation, view } = viewer
  const [search, setSearch] = useDraft('', relation)
  const facts = relation?.columns ?? []
  const found = facts.filter(({ field }) => field.name.toLowerCase().includes(search.toLowerCase()))
  const described =
    relation?.dataset && opened && opened.described.length < opened.dataset.files.length ? opened.described.length : 0
  const shown = useMemo(() => new Set(relation && shownColumns(relation, view.query)), [relation, view.query])

  /** A grid needs one column, so the first one stays. */
  const show = (isShown: (name: string) => boolean): void => {
    const fields = facts.map(({ field }) => field)
    const isEmpty = !fields.some(({ name }) => isShown(name))
    viewer.ask({ columns: isEmpty ? [fields[0].name] : chooseColumns(fields, isShown) })
  }
  /** Ticks or unticks the columns that the search finds. */
  const tickFound = (ticked: boolean): void => {
    const names = new Set(found.map(({ field }) => field.name))
    show((name) => (names.has(name) ? ticked : shown.has(name)))
  }

  const list = useMemo(() => {
    const toggle = (name: string): void => show((other) => (other === name) !== shown.has(other))
    return (
      <ul>
        {found.slice(0, MAX_LISTED).map((column) => {
          const { name } = column.field
          return (
            <li key={name}>
              <label>
                <input
                  type="checkbox"
                  checked={shown.has(name)}
                  disabled={shown.has(name) && shown.size === 1}
                  onChange={() => toggle(name)}
                />
                <span class="name">{name}</span>
              </label>
              <span class="size">{column.bytes === undefined ? '' : formatBytes(column.bytes)}</span>
              <Facts {...column} />
            </li>
          )
        })}
        {found.length > MAX_LISTED && (
          <li class="note">Search to reach {formatCount(found.length - MAX_LISTED)} more.</li>
        )}
      </ul>
    )
  }, [shown, search])

  return (
    <section class="columns" aria-label="Columns">
      <div class="title">
        <h2>{relation ? columnsText(relation, view.query) : 'Columns'}</h2>
        {facts.length > 1 &&
          [true, false].map((ticked) => (
            <button key={ticked} type="button" class="quiet" onClick={() => tickFound(ticked)}>
              {ticked ? 'All' : 'None'}
            </button>
          ))}
      </div>
      {described > 0 && <small>Figures of the first {described === 1 ? 'file' : `${described} files`}</small>}
      {facts.length > SEARCH_FROM && (
        <input
          type="search"
          aria-label="Find a column"
          placeholder="Find a column"
          value={search}
          onInput={(event) => setSearch(event.currentTarget.value)}
        />
      )}
      {list}
    </section>
  )
}

function Facts({ field, nulls, min, max }: ColumnFacts): JSX.Element {
  const bounds = min === undefined ? undefined : [min, max].map((bound) => lineOf(bound, field.type) || '""')
  return (
    <>
      <span class="fact">
        {formatType(field)}
        {nulls !== undefined && ` · ${nulls === 0 ? 'no nulls' : plural(nulls, 'null')}`}
      </span>
      {bounds && (
        <span class="fact bounds" title={bounds.join(' to ')}>
          <span>{bounds[0]} –</span> <span>{bounds[1]}</span>
        </span>
      )}
    </>
  )
}
