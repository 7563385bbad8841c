import type { Field } from 'apache-arrow'
import type { JSX } from 'preact'
import { useLayoutEffect, useRef } from 'preact/hooks'
import { formatCount, formatType, formatValue } from '../model/format.ts'
import { MAX_DETAIL_CHARACTERS } from '../model/limits.ts'
import type { Row } from '../model/result.ts'

interface Props {
  index: number
  row: Row
  fields: Field[]
  onClose(): void
}

export function RowDetail({ index, row, fields, onClose }: Props): JSX.Element {
  const dialog = useRef<HTMLDialogElement>(null)
  useLayoutEffect(() => dialog.current?.showModal(), [])
  return (
    <dialog ref={dialog} class="detail" aria-labelledby="detail-title" onClose={onClose}>
      <form method="dialog">
        <h2 id="detail-title">Row {formatCount(index + 1)}</h2>
        <button type="submit">Close</button>
      </form>
      <dl>
        {fields.map((field) => (
          <div key={field.name}>
            <dt>
              {field.name} <small>{formatType(field)}</small>
            </dt>
            <dd class={row[field.name] === null ? 'null' : undefined}>
              {row[field.name] === '' ? '""' : formatValue(row[field.name], MAX_DETAIL_CHARACTERS)}
            </dd>
          </div>
        ))}
      </dl>
    </dialog>
  )
}
