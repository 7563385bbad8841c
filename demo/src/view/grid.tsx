// biome-ignore-all lint/a11y/useSemanticElements: a table element cannot hold a window onto a billion rows
// biome-ignore-all lint/a11y/useFocusableInteractive: the grid keeps the focus, and names its cell in aria-activedescendant
// biome-ignore-all lint/a11y/useKeyWithClickEvents: the grid handles the keys for its cells
import type { Field } from 'apache-arrow'
import type { ComponentChildren, JSX, RefObject } from 'preact'
import { useImperativeHandle, useLayoutEffect, useRef, useState } from 'preact/hooks'
import { formatCount, isNumeric } from '../model/format.ts'
import type { Result } from '../model/result.ts'
import { lineOf } from '../model/value-text.ts'
import { ColumnWidths, widthOfDigits, widthToFit } from './grid-columns.ts'
import { Heading } from './heading.tsx'
import { useSize } from './hooks.ts'
import { useScroll } from './use-scroll.ts'

const ROW_HEIGHT = 30
const HEADER_HEIGHT = 92
const HEADER = -1
const RESIZE_STEP = 24

export interface GridHandle {
  goTo(row: number): void
}

interface Props {
  result: Result
  handle: RefObject<GridHandle | null>
  summaryOf(field: Field): ComponentChildren
  onSort(field: Field): void
  onOpen(row: number): void
  /** Hears which row is at the top. */
  onScrolled(row: number): void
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

export function Grid({ result, handle, summaryOf, onSort, onOpen, onScrolled }: Props): JSX.Element {
  const { fields, length, startRow } = result
  const { sort } = result.query
  const element = useRef<HTMLDivElement>(null)
  const { height } = useSize(element)
  const bodyHeight = Math.max(ROW_HEIGHT, height - HEADER_HEIGHT)
  const scroll = useScroll(element, length * ROW_HEIGHT - bodyHeight)
  const [active, setActive] = useState<Position>({ row: 0, column: 0 })
  const [{ columnWidths }, setWidths] = useState({ columnWidths: new ColumnWidths() })
  const [hidesLeft, setHidesLeft] = useState(false)
  const gutter = widthOfDigits(Math.max(4, formatCount(length).length) * 0.85)

  useLayoutEffect(() => {
    scroll.scrollTo(startRow * ROW_HEIGHT)
    setActive(({ row, column }) => ({
      row: row === HEADER ? row : startRow,
      column: Math.max(0, Math.min(column, fields.length - 1)),
    }))
  }, [result])

  const first = Math.floor(scroll.top / ROW_HEIGHT)
  const last = Math.min(length, Math.ceil((scroll.top + bodyHeight) / ROW_HEIGHT)) - 1
  const widths = columnWidths.of(result, first, last)
  const shownResult = useRef<Result>(undefined)
  useLayoutEffect(() => {
    // A new result first draws at the old position, which it is about to leave.
    const isLeaving = shownResult.current !== result && first !== startRow
    shownResult.current = result
    if (isLeaving || last < first) return
    result.show(first, last)
    onScrolled(first)
  }, [result, first, last])

  const resize = (column: number, width: number | undefined): void => {
    columnWidths.resize(fields[column], width ?? widthToFit(fields[column], result, first, last))
    setWidths({ columnWidths })
  }

  /** A step past the rows seen so far reads on, and a jump needs to know where they end. */
  const moveTo = async (to: Position, reach = bodyHeight / ROW_HEIGHT): Promise<void> => {
    if (to.row >= result.length + reach) await result.count()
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
      void moveTo({ row, column: active.column }, 0)
    },
  }))

  const onKeyDown = (event: KeyboardEvent): void => {
    // The buttons of a summary take their own keys.
    if (event.target !== event.currentTarget) return
    const next = positionAfter(event, active, Math.floor(bodyHeight / ROW_HEIGHT))
    const step = event.shiftKey && /Left|Right/.test(event.key) && next ? next.column - active.column : 0
    if (step !== 0) resize(active.column, widths[active.column] + step * RESIZE_STEP)
    else if (next) void moveTo(next)
    else if (event.key !== 'Enter' && event.key !== ' ') return
    else if (fields.length === 0) return
    else if (active.row === HEADER) onSort(fields[active.column])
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
        class={hidesLeft ? 'grid hides-left' : 'grid'}
        role="grid"
        tabIndex={0}
        aria-label="Rows. Enter opens a row, or sorts by a heading. Shift and an arrow resize a column."
        aria-rowcount={result.matches === undefined ? -1 : length + 1}
        aria-colcount={fields.length + 1}
        aria-activedescendant={activeIsDrawn ? `cell-${active.row}-${active.column}` : undefined}
        aria-readonly
        onScroll={({ currentTarget }) => {
          scroll.onScroll()
          setHidesLeft(currentTarget.scrollLeft > 0)
        }}
        onKeyDown={onKeyDown}
        style={{ '--row': `${ROW_HEIGHT}px`, '--header': `${HEADER_HEIGHT}px`, '--gutter': `${gutter}px` }}
      >
        <div class="room" style={{ height: `${height + scroll.room}px` }}>
          <div class="window" style={{ height: `${height}px` }}>
            <div role="row" class="head" aria-rowindex={1}>
              <div role="columnheader" class="gutter">
                Row
              </div>
              {fields.map((field, column) => (
                <div
                  key={field.name}
                  role="columnheader"
                  {...cell(HEADER, column)}
                  aria-label={field.name}
                  aria-sort={sort?.column === field.name ? `${sort.direction}ending` : undefined}
                  onClick={() => setActive({ row: HEADER, column })}
                >
                  <Heading
                    name={field.name}
                    width={widths[column]}
                    onSort={() => onSort(field)}
                    onResize={(width) => resize(column, width)}
                  >
                    {summaryOf(field)}
                  </Heading>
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
                    {fields.map(({ name, type }, column) => (
                      <div
                        key={name}
                        role="gridcell"
                        {...cell(index, column, row?.[name] === null && 'null')}
                        onClick={() => setActive({ row: index, column })}
                      >
                        {row && lineOf(row[name], type)}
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
