import type { JSX } from 'preact'
import { useMemo } from 'preact/hooks'
import { type ColumnFacts, columnFacts } from '../model/column-facts.ts'
import { formatBytes, formatCount, formatType, formatValue, plural } from '../model/format.ts'
import { MAX_CELL_CHARACTERS, MAX_LISTED } from '../model/limits.ts'
import { columnsText, shownColumns } from '../model/result.ts'
import type { Viewer } from '../model/viewer.ts'
import { useDraft } from './hooks.ts'

const SEARCH_FROM = 20

export function ColumnList({ viewer }: { viewer: Viewer }): JSX.Element {
  const { opened, view } = viewer
  const [search, setSearch] = useDraft('', opened)
  const facts = useMemo(() => (opened ? columnFacts(opened) : []), [opened])

  const list = useMemo(() => {
    const shown = new Set(opened && shownColumns(opened.dataset, view.query))
    const toggle = (name: string): void => {
      const names = facts.map(({ field }) => field.name)
      viewer.ask({ columns: names.filter((other) => (other === name) !== shown.has(other)) })
    }
    const found = facts.filter(({ field }) => field.name.toLowerCase().includes(search.toLowerCase()))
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
  }, [facts, view.query, search])

  return (
    <section class="columns" aria-label="Columns">
      <h2>
        {opened ? columnsText(opened.dataset, view.query) : 'Columns'}
        {opened && !opened.complete && (
          <small>figures of the first {opened.files.length === 1 ? 'file' : `${opened.files.length} files`}</small>
        )}
      </h2>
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
  const bounds =
    min === undefined ? undefined : [min, max].map((bound) => formatValue(bound, MAX_CELL_CHARACTERS) || '""')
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
