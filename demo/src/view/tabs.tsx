import type { JSX } from 'preact'

interface Props<Name extends string> {
  label: string
  names: readonly Name[]
  chosen: Name
  /** The id of the element that shows the chosen one. */
  panel: string
  onChoose(name: Name, byClick: boolean): void
}

export function Tabs<Name extends string>({ label, names, chosen, panel, onChoose }: Props<Name>): JSX.Element {
  const onKeyDown = (event: KeyboardEvent): void => {
    const at = names.indexOf(chosen)
    const moves: Record<string, number | undefined> = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: -1 }
    const to = moves[event.key]
    if (to === undefined) return
    event.preventDefault()
    const next = names[(to + names.length) % names.length]
    onChoose(next, false)
    document.getElementById(`tab-${next}`)?.focus()
  }
  return (
    <div role="tablist" class="tabs" aria-label={label} onKeyDown={onKeyDown}>
      {names.map((name) => (
        <button
          key={name}
          type="button"
          role="tab"
          id={`tab-${name}`}
          aria-selected={name === chosen}
          aria-controls={panel}
          tabIndex={name === chosen ? 0 : -1}
          onClick={() => onChoose(name, true)}
        >
          {name}
        </button>
      ))}
    </div>
  )
}
