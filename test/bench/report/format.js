const NONE = '–'

function fixed(value, digits) {
  return value?.toLocaleString('en-US', { minimumFractionDigits: digits, maximumFractionDigits: digits }) ?? NONE
}

export const whole = (value) => fixed(value, 0)
export const hundredths = (value) => fixed(value, 2)
export const megabytes = (bytes) => (bytes === undefined ? NONE : fixed(bytes / 1e6, bytes < 1e6 ? 2 : 1))

export function table(heads, rows) {
  const [head, ...lines] = [heads, ...rows].map((cells) => `| ${cells.join(' | ')} |`)
  return [head, `|${'---|'.repeat(heads.length)}`, ...lines].join('\n')
}
