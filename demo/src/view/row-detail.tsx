import type { Field } from 'apache-arrow'
import type { JSX } from 'preact'
import { useEffect, useMemo } from 'preact/hooks'
import { formatCount, formatType, plural } from '../model/format.ts'
import { MAX_CELL_CHARACTERS, MAX_IMAGES } from '../model/limits.ts'
import { type Geometry, imagesOf, SHAPE_SIZE, shapeOf } from '../model/picture.ts'
import type { Result, Row } from '../model/result.ts'
import { Dialog } from './dialog.tsx'
import { Value } from './value.tsx'

interface Props {
  index: number
  row: Row
  result: Result
  onClose(): void
}

export function RowDetail({ index, row, result: { fields, geometries }, onClose }: Props): JSX.Element {
  return (
    <Dialog title={`Row ${formatCount(index + 1)}`} onClose={onClose}>
      <dl class="detail">
        {fields.map((field) => (
          <div key={field.name}>
            <dt>
              {field.name} <small>{formatType(field)}</small>
            </dt>
            <Cell field={field} value={row[field.name]} isGeometry={geometries.includes(field.name)} />
          </div>
        ))}
      </dl>
    </Dialog>
  )
}

function Cell({ field, value, isGeometry }: { field: Field; value: unknown; isGeometry: boolean }): JSX.Element {
  const images = useMemo(() => imagesOf(value), [value])
  const urls = useMemo(() => images.slice(0, MAX_IMAGES).map((image) => URL.createObjectURL(image)), [images])
  useEffect(() => () => urls.forEach(URL.revokeObjectURL), [urls])
  // Bytes that are no sound geometry stay bytes.
  const isDamaged = isGeometry && value instanceof Uint8Array
  const shape = value && isGeometry && !isDamaged ? shapeOf(value as Geometry) : undefined
  const reach = SHAPE_SIZE * 0.55
  return (
    <dd>
      {urls.map((url) => (
        <img key={url} src={url} alt={field.name} />
      ))}
      {images.length > urls.length && <p class="note">And {plural(images.length - urls.length, 'more image')}.</p>}
      {isDamaged && <p class="note invalid">These bytes are no valid geometry.</p>}
      {shape && (
        <svg role="img" aria-label={field.name} viewBox={`${-reach} ${-reach} ${2 * reach} ${2 * reach}`}>
          {Object.entries(shape).map(([kind, path]) => (
            <path key={kind} class={kind} d={path} />
          ))}
        </svg>
      )}
      <Value value={value} type={field.type} max={urls.length > 0 || shape ? MAX_CELL_CHARACTERS : undefined} />
    </dd>
  )
}
