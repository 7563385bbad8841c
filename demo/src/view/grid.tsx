// biome-ignore-all lint/a11y/useSemanticElements: a table element cannot hold a window onto a billion rows
// biome-ignore-all lint/a11y/useFocusableInteractive: the grid keeps the focus, and names its cell in aria-activedescendant
// biome-ignore-all lint/a11y/useKeyWithClickEvents: the grid handles the keys for its cells
import type { Field } from 'apache-arrow'
import type { JSX, RefObject } from 'preact'
import { useImperativeHandle, useLayoutEffect, useRef, useState } from 'preact/hooks'
import { formatCount, formatValue, isNumeric } from '../model/format.ts'
import { MAX_CELL_CHARACTERS } from '../model/limits.ts'
import type { Result } from '../model/result.ts'
import type { Sort } from '../model/view.ts'
import { columnWidths, widthOfDigits } from './grid-columns.ts'
import { useSize } from './hooks.ts'
import { useScroll } from './use-scroll.ts'

const ROW_HEIGHT = 30
const HEADER = -1

export interface GridHandle {
  goTo(row: number): void
}

interface Props {
  result: Result
  sort: Sort | undefined
  handle: RefObject<GridHandle | null>
  onSort(column: string): void
  onOpen(row: number): void
}

interface Position {
  row: number
  column: number
}

function positionAfter(event: KeyboardEvent, { row, column }: Position, page: number): Position | undefined {
  const far = event.ctrlKey || event.metaKey
  const end = Number.POSITIVE_INFINITY
  const moves: Record<string, Position | undefined> = {
    ArrowUp: { row: far ? 0 : row - 1, column },
    ArrowDown: { row: far ? end : row + 1, column },
    ArrowLeft: { row, column: column - 1 },
    ArrowRight: { row, column: column + 1 },
    PageUp: { row: Math.max(0, row - page), column },
    PageDown: { row: row + page, column },
    Home: { row: far ? 0 : row, column: 0 },
    End: far ? { row: end, column } : { row, column: end },
  }
  return event.altKey ? undefined : moves[event.key]
}

export function Grid({ result, sort, handle, onSort, onOpen }: Props): JSX.Element {
  const { fields, length } = result
  const element = useRef<HTMLDivElement>(null)
  const { height } = useSize(element)
  const bodyHeight = Math.max(ROW_HEIGHT, height - ROW_HEIGHT)
  const scroll = useScroll(element, length * ROW_HEIGHT - bodyHeight)
  const [active, setActive] = useState<Position>({ row: 0, column: 0 })
  const widths = columnWidths(result, useRef(new Map<Field, number>()).current)
  const gutter = widthOfDigits(Math.max(4, formatCount(length).length) * 0.85)

  useLayoutEffect(() => {
    scroll.scrollTo(0)
    setActive(({ row, column }) => ({
      row: Math.min(row, 0),
      column: Math.max(0, Math.min(column, fields.length - 1)),
    }))
  }, [result])

  const first = Math.floor(scroll.top / ROW_HEIGHT)
  const last = Math.min(length, Math.ceil((scroll.top + bodyHeight) / ROW_HEIGHT)) - 1
  const shownResult = useRef(result)
  useLayoutEffect(() => {
    // A new result first draws at the old position, which it is about to leave.
    const moved = shownResult.current !== result && first > 0
    shownResult.current = result
    if (!moved && last >= first) result.show(first, last)
  }, [result, first, last])

  const moveTo = async (to: Position): Promise<void> => {
    if (to.row > result.length + bodyHeight / ROW_HEIGHT) await result.count()
    const row = Math.max(HEADER, Math.min(result.length - 1, to.row))
    const column = Math.max(0, Math.min(fields.length - 1, to.column))
    setActive({ row, column })
    if (row !== HEADER)
      scroll.scrollTo(Math.min(row * ROW_HEIGHT, Math.max(scroll.top, (row + 1) * ROW_HEIGHT - bodyHeight)))
    const box = element.current
    const left = widths.slice(0, column).reduce((sum, width) => sum + width, 0)
    if (box) box.scrollLeft = Math.min(left, Math.max(box.scrollLeft, gutter + left + widths[column] - box.clientWidth))
  }
  useImperativeHandle(handle, () => ({
    goTo(row) {
      element.current?.focus()
      void moveTo({ row, column: active.column })
    },
  }))

  const onKeyDown = (event: KeyboardEvent): void => {
    const next = positionAfter(event, active, Math.floor(bodyHeight / ROW_HEIGHT))
    if (next) void moveTo(next)
    else if (event.key !== 'Enter' && event.key !== ' ') return
    else if (fields.length === 0) return
    else if (active.row === HEADER) onSort(fields[active.column].name)
    else if (result.row(active.row)) onOpen(active.row)
    event.preventDefault()
  }

  const cell = (row: number, column: number, ...classes: (string | false)[]) => {
    const isActive = active.row === row && active.column === column
    return {
      id: isActive ? `cell-${row}-${column}` : undefined,
      class: [isNumeric(fields[column].type) && 'number', isActive && 'active', ...classes].filter(Boolean).join(' '),
      style: { width: `${widths[column]}px` },
    }
  }
  const activeIsDrawn = active.row === HEADER || (active.row >= first && active.row <= last)

  return (
    <div class="grid-frame">
      <div
        ref={element}
        class="grid"
        role="grid"
        tabIndex={0}
        aria-label="Rows. Enter opens a row, or sorts by a heading."
        aria-rowcount={result.matches === undefined ? -1 : length + 1}
        aria-colcount={fields.length + 1}
        aria-activedescendant={activeIsDrawn ? `cell-${active.row}-${active.column}` : undefined}
        aria-readonly
        onScroll={scroll.onScroll}
        onKeyDown={onKeyDown}
        style={{ '--row': `${ROW_HEIGHT}px`, '--gutter': `${gutter}px` }}
      >
        <div class="room" style={{ height: `${height + scroll.room}px` }}>
          <div class="window" style={{ height: `${height}px` }}>
            <div role="row" class="head" aria-rowindex={1}>
              <div role="columnheader" class="gutter">
                Row
              </div>
              {fields.map(({ name }, column) => (
                <div
                  key={name}
                  role="columnheader"
                  {...cell(HEADER, column)}
                  aria-sort={sort?.column === name ? `${sort.direction}ending` : undefined}
                  onClick={() => {
                    setActive({ row: HEADER, column })
                    onSort(name)
                  }}
                >
                  {name}
                </div>
              ))}
            </div>
            <div role="rowgroup" style={{ marginTop: `${first * ROW_HEIGHT - scroll.top}px` }}>
              {Array.from({ length: last - first + 1 }, (_, line) => {
                const index = first + line
                const row = result.row(index)
                return (
                  <div
                    key={index}
                    role="row"
                    aria-rowindex={index + 2}
                    aria-busy={!row}
                    onDblClick={() => row && onOpen(index)}
                  >
                    <div role="rowheader" class="gutter" onClick={() => row && onOpen(index)}>
                      {formatCount(index + 1)}
                    </div>
                    {fields.map(({ name }, column) => (
                      <div
                        key={name}
                        role="gridcell"
                        {...cell(index, column, row?.[name] === null && 'null')}
                        onClick={() => setActive({ row: index, column })}
                      >
                        {row && formatValue(row[name], MAX_CELL_CHARACTERS)}
                      </div>
                    ))}
                  </div>
                )
              })}
            </div>
          </div>
        </div>
      </div>
      {length === 0 && <p class="empty">No rows to show.</p>}
    </div>
  )
}
