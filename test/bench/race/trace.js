const BAR = 40

/** One run's requests as the store saw them, in milliseconds from the start of the query. */
export function traceOf({ log, began, time, firstRows }) {
  const cell = (value, width) => String(value).padStart(width)
  const lines = log.map(({ method, path, range = '', status = '', bytesSent, aborted, startedAt, endedAt }) => {
    const [start, end] = [startedAt - began, endedAt - began]
    const [from, to] = [start, end].map((at) => Math.max(0, Math.min(BAR - 1, Math.floor((at / time) * BAR))))
    const bar = '#'.repeat(to - from + 1).padStart(to + 1)
    const figures = cell(start.toFixed(0), 6) + cell(end.toFixed(0), 6) + cell(bytesSent, 10)
    return `${figures} |${bar.padEnd(BAR)}| ${method} ${path} ${range} ${aborted ? 'cancelled' : status}`
  })
  return [
    ' start   end     bytes',
    ...lines,
    `first rows at ${firstRows?.toFixed(0)}, done at ${time.toFixed(0)}`,
  ].join('\n')
}
