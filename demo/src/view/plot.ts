// Loaded when a chart is first drawn.

import { barX, barY, dot, lineY, type PlotOptions, plot, ruleX, ruleY } from '@observablehq/plot'
import type { Chart, Point } from '../model/chart.ts'

interface Size {
  width: number
  height: number
}

const BAR_HEIGHT = 15
const LABEL_WIDTH = 26
const DOTTED_POINTS = 60
const COLOUR = 'var(--fetched)'
const compact = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 6 })

export function draw(chart: Chart, points: Point[], size: Size): Element {
  const style = { fontFamily: 'inherit', fontSize: '11px' }
  const drawing = plot({ ...size, style, marginLeft: 48, marginBottom: 36, ...layOut(chart, points, size) })
  // Plot names its parts in an attribute that is not valid there. The frame around it has the label.
  for (const part of drawing.querySelectorAll('[aria-label]')) part.removeAttribute('aria-label')
  return drawing
}

function layOut({ kind, keyLabel, valueLabel }: Chart, points: Point[], { width, height }: Size): PlotOptions {
  const values = { label: valueLabel, grid: true, tickFormat: (value: number) => compact.format(value) }
  if (kind === 'line') {
    const isGap = (at: number): boolean => Number.isNaN(points[at]?.value ?? Number.NaN)
    // A point between two gaps has no line to show it.
    const dotted = points.filter((_, at) => points.length < DOTTED_POINTS || (isGap(at - 1) && isGap(at + 1)))
    const marks = [
      ruleY([0]),
      lineY(points, { x: 'key', y: 'value', stroke: COLOUR, tip: true, className: 'line' }),
      dot(dotted, { x: 'key', y: 'value', fill: COLOUR, r: 2.5 }),
    ]
    return { x: { label: keyLabel, type: 'utc' }, y: values, marks }
  }
  // Two keys may read the same, so a bar goes by its place.
  const places = points.map((_, at) => at)
  const keys = { type: 'band', domain: places, tickFormat: (at: number) => points[at].key } as const
  const bar = { fill: COLOUR, tip: true, title: ({ key, value }: Point) => `${key}: ${value}` }
  if (kind === 'columns') {
    const ticks = places.filter((at) => at % Math.ceil((points.length * LABEL_WIDTH) / width) === 0)
    const marks = [barY(points, { ...bar, x: places, y: 'value' }), ruleY([0])]
    return { x: { ...keys, ticks, label: keyLabel }, y: values, marks }
  }
  return {
    height: Math.max(Math.min(height, 50 + 2 * BAR_HEIGHT * points.length), 50 + BAR_HEIGHT * points.length),
    marginLeft: Math.min(width / 2, 20 + 6 * Math.max(4, ...points.map(({ key }) => String(key).length))),
    x: values,
    y: { ...keys, label: null },
    marks: [barX(points, { ...bar, x: 'value', y: places }), ruleX([0])],
  }
}
