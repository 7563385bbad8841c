// biome-ignore-all lint/a11y/useKeyWithClickEvents: the grid handles the keys for its cells
// biome-ignore-all lint/a11y/noStaticElementInteractions: the same
import type { ComponentChildren, JSX } from 'preact'
import { useRef } from 'preact/hooks'

interface Props {
  name: string
  width: number
  onSort(): void
  /** Undefined: back to the width that fits. */
  onResize(width: number | undefined): void
  children: ComponentChildren
}

/** The inside of a column's heading: its name, its summary, and the edge to drag. */
export function Heading({ name, width, onSort, onResize, children }: Props): JSX.Element {
  const left = useRef(0)
  return (
    <>
      <div class="name" title={name} onClick={onSort}>
        {name}
      </div>
      {children}
      <div
        class="edge"
        onPointerDown={(event) => {
          event.currentTarget.setPointerCapture(event.pointerId)
          left.current = event.clientX - width
        }}
        onPointerMove={(event) => {
          if (event.currentTarget.hasPointerCapture(event.pointerId)) onResize(event.clientX - left.current)
        }}
        onDblClick={() => onResize(undefined)}
      />
    </>
  )
}
