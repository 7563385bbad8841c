/** Fills a list with consecutive row numbers. */
export function countFrom(first: number, rows: Uint32Array): Uint32Array {
  for (let at = 0; at < rows.length; at++) rows[at] = first + at
  return rows
}

export function listRows(from: number, to: number): Uint32Array {
  return countFrom(from, new Uint32Array(to - from))
}
