import type { JSX } from 'preact'
import { useMemo, useRef, useState } from 'preact/hooks'
import { type ByteState, describeSpot, type MappedFile, skippedByReason } from '../model/byte-map.ts'
import { formatBytes, plural, REASONS } from '../model/format.ts'
import { sizeOf } from '../model/ranges.ts'
import type { TracedRequest } from '../model/trace.ts'
import { ByteLayout, MAP_HEIGHT } from './byte-layout.ts'
import { useSize } from './hooks.ts'

interface Props {
  files: MappedFile[]
  /** The dataset has more files than are drawn. */
  partial: boolean
  hovered: TracedRequest | undefined
  onHover(request: number | undefined): void
}

const PAINT_ORDER: ByteState[] = ['pending', 'cached', 'gap', 'fetched']

export function ByteMap({ files, partial, hovered, onHover }: Props): JSX.Element {
  const frame = useRef<HTMLDivElement>(null)
  const { width } = useSize(frame)
  const [pointer, setPointer] = useState<{ x: number; y: number }>()
  const layout = useMemo(() => new ByteLayout(files, width), [files, width])
  const paths = useMemo(() => PAINT_ORDER.map((state) => layout.path((file) => file[state])), [layout])
  const ticks = useMemo(() => layout.ticks(), [layout])
  const reasons = useMemo(() => skippedByReason(files), [files])

  const spotAt = (point: { x: number; y: number } | undefined) => {
    const found = point && layout.at(point.x, point.y)
    return found && describeSpot(found.file, found.offset, files.length > 1)
  }
  const point = (event: PointerEvent): void => {
    const box = frame.current?.getBoundingClientRect()
    const at = box && { x: event.clientX - box.left, y: event.clientY - box.top }
    setPointer(at)
    onHover(spotAt(at)?.request?.id)
  }
  const leave = (event: PointerEvent): void => {
    // A finger leaves as soon as it lifts, before its answer can be read.
    if (event.pointerType === 'touch') return
    setPointer(undefined)
    onHover(undefined)
  }

  const total = (state: ByteState): number => files.reduce((sum, file) => sum + sizeOf(file[state]), 0)
  const size = files.reduce((sum, file) => sum + file.info.size, 0)
  const skipped = size - PAINT_ORDER.reduce((sum, state) => sum + total(state), 0)
  const legend: [string, string, number][] = [
    ['fetched', 'Needed', total('fetched')],
    ['gap', 'Merged gap', total('gap')],
    ['cached', 'Cached', total('cached')],
    ['skipped', 'Skipped', skipped],
  ]
  const why = reasons.slice(0, 2).map(([reason, bytes]) => `${formatBytes(bytes)}: ${REASONS[reason]}`)
  if (why.length === 0 && skipped > 0 && files.some((file) => file.plan))
    why.push('The scan had its rows before it needed the rest')
  const spot = spotAt(pointer)
  const subject = `${partial ? 'the first ' : ''}${files.length === 1 ? 'file' : plural(files.length, 'file')}`

  return (
    <div class="byte-map">
      <div ref={frame} class="bytes" onPointerMove={point} onPointerDown={point} onPointerLeave={leave}>
        <svg
          width="100%"
          height={MAP_HEIGHT}
          role="img"
          aria-label={`Byte map: ${subject}. The Plan tab gives the same as a table.`}
        >
          <path class="skipped" d={layout.background()} />
          <path class="ticks" d={ticks} />
          {PAINT_ORDER.map((state, index) => (
            <path key={state} class={state} d={paths[index]} />
          ))}
          {hovered?.range && (
            <path
              class="hovered"
              d={layout.path((file) => (file.key === hovered.key && hovered.range ? [hovered.range] : []))}
            />
          )}
        </svg>
      </div>
      <div class="map-key">
        <ul class="legend">
          {legend.map(([state, label, bytes]) => (
            <li key={state}>
              <i class={state} />
              {label} <b>{formatBytes(bytes)}</b>
            </li>
          ))}
        </ul>
        <p class="readout">
          {spot ? (
            <>
              <b>{spot.place}</b> {spot.fate}
            </>
          ) : (
            [...(partial ? [`Only ${subject} ${files.length === 1 ? 'is' : 'are'} drawn`] : []), ...why].join(' · ')
          )}
        </p>
      </div>
    </div>
  )
}
