import type { DataType } from 'apache-arrow'
import type { JSX } from 'preact'
import { useRef, useState } from 'preact/hooks'
import { MAX_DETAIL_CHARACTERS } from '../model/limits.ts'
import { textOf } from '../model/value-text.ts'
import { CopyButton } from './copy-button.tsx'

interface Props {
  value: unknown
  type?: DataType
  /** How much is shown until all of it is asked for. */
  max?: number
}

/** A whole value, to read or to copy. */
export function Value({ value, type, max = MAX_DETAIL_CHARACTERS }: Props): JSX.Element {
  const [whole, setWhole] = useState(false)
  const shown = useRef<HTMLPreElement>(null)
  // The button is about to go, and would take the focus with it.
  const showAll = (): void => {
    shown.current?.focus({ preventScroll: true })
    setWhole(true)
  }
  const text = textOf(value, type, whole ? undefined : max + 1)
  const isCut = !whole && text.length > max
  return (
    <div class="value">
      <pre ref={shown} tabIndex={-1} class={value === null ? 'null' : undefined}>
        {isCut ? `${text.slice(0, max)}…` : text || '""'}
      </pre>
      <span class="actions">
        {isCut && (
          <button type="button" class="quiet" onClick={showAll}>
            Show all
          </button>
        )}
        {value !== null && <CopyButton label="Copy" quiet text={() => textOf(value, type)} />}
      </span>
    </div>
  )
}
