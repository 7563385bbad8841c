import type { Plan } from 'parquet-fetch'
import type { JSX } from 'preact'
import { useEffect, useMemo, useState } from 'preact/hooks'
import { complete, filterNames } from '../model/completion.ts'
import { formatBytes, formatCount, plural } from '../model/format.ts'
import { selectRows } from '../model/query.ts'
import { explainError } from '../model/remedies.ts'
import { placeOf } from '../model/sql-text.ts'
import { straightenQuotes } from '../model/typed-text.ts'
import type { Viewer } from '../model/viewer.ts'
import { useDraft } from './hooks.ts'

const TYPING_PAUSE = 300

interface Preview {
  text: string
  invalid: boolean
}

function costText(plan: Plan): string {
  const groups = plan.files.flatMap((file) => file.rowGroups)
  const [parts, noun] = plan.files.length > 1 ? [plan.files, 'file'] : [groups, 'row group']
  const skipped = parts.filter((part) => part.skipped).length
  const cost = `All matches cost about ${formatBytes(plan.likely.bytes)}`
  return parts.length > 1 ? `${cost} · skips ${formatCount(skipped)} of ${plural(parts.length, noun)}` : cost
}

/** Asks `explain` what a filter that is not yet applied would cost. That reads indexes at most, and they are counted. */
function usePreview({ relation, view, trace }: Viewer, where: string): Preview | undefined {
  const [preview, setPreview] = useDraft<Preview | undefined>(undefined, where)
  useEffect(() => {
    if (!relation || where === '' || where === view.query.where) return
    const controller = new AbortController()
    const { signal } = controller
    const timer = setTimeout(async () => {
      try {
        const text = selectRows(relation, { ...view.query, where, sort: undefined })
        const plan = await trace.record((onRequest) => relation.sql(text, { signal, onRequest }).explain())
        setPreview({ text: costText(plan), invalid: false })
      } catch (error) {
        const message = explainError(error)
        if (!signal.aborted) setPreview({ text: placeOf(message)?.text ?? message, invalid: true })
      }
    }, TYPING_PAUSE)
    return () => {
      clearTimeout(timer)
      controller.abort()
    }
  }, [relation, view.query, where])
  return where === view.query.where ? undefined : preview
}

export function FilterBox({ viewer }: { viewer: Viewer }): JSX.Element {
  const { relation, view } = viewer
  // What is typed but not applied outlasts any change but a new filter or new files.
  const applied = useMemo(() => ({}), [view.query.where, view.input])
  const [text, setText] = useDraft(view.query.where, applied)
  const where = straightenQuotes(text).trim()
  const [offering, setOffering] = useState(false)
  const [chosen, setChosen] = useDraft(-1, text)
  const names = useMemo(() => filterNames(relation?.schema.fields ?? []), [relation])
  const { from, options } = offering ? complete(straightenQuotes(text), names) : { from: 0, options: [] }
  const preview = usePreview(viewer, options.length > 0 ? '' : where)

  const accept = (option: string): void => setText(`${text.slice(0, from)}${option} `)
  const onKeyDown = (event: KeyboardEvent): void => {
    if (options.length === 0) return
    if (event.key === 'ArrowDown') setChosen((chosen + 1) % options.length)
    else if (event.key === 'ArrowUp') setChosen((Math.max(chosen, 0) + options.length - 1) % options.length)
    else if (event.key === 'Escape') setOffering(false)
    else if (event.key === 'Tab' && !event.shiftKey) accept(options[Math.max(chosen, 0)])
    else if (event.key === 'Enter' && chosen >= 0) accept(options[chosen])
    else return
    event.preventDefault()
  }
  const apply = (event: Event): void => {
    event.preventDefault()
    setOffering(false)
    viewer.ask({ where })
  }
  const isOrders = 'sample' in view.input && names.includes('country')

  return (
    <form class="filter" onSubmit={apply}>
      <div class="combo">
        <input
          type="text"
          role="combobox"
          aria-label="Filter"
          aria-autocomplete="list"
          aria-controls="completions"
          aria-expanded={options.length > 0}
          aria-activedescendant={chosen >= 0 && options.length > 0 ? `completion-${chosen}` : undefined}
          aria-describedby="filter-preview"
          aria-invalid={preview?.invalid}
          placeholder={isOrders ? "Filter: country = 'DE' AND total > 500" : 'Filter, as in SQL’s WHERE'}
          autocomplete="off"
          autocapitalize="off"
          spellcheck={false}
          value={text}
          onInput={({ currentTarget: { value, selectionStart } }) => {
            setText(value)
            setOffering(selectionStart === value.length)
          }}
          onKeyDown={onKeyDown}
          onBlur={() => setOffering(false)}
        />
        <div id="completions" role="listbox" aria-label="Completions" hidden={options.length === 0}>
          {options.map((option, index) => (
            <div
              key={option}
              id={`completion-${index}`}
              role="option"
              tabIndex={-1}
              aria-selected={index === chosen}
              onMouseDown={(event) => {
                event.preventDefault()
                accept(option)
              }}
            >
              {option}
            </div>
          ))}
        </div>
      </div>
      <button type="submit">Apply</button>
      <p id="filter-preview" class={preview?.invalid ? 'preview invalid' : 'preview'} aria-live="polite">
        {preview?.text}
      </p>
    </form>
  )
}
