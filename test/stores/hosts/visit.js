/**
 * Scans files of `makeFiles` and says what came of it. It uses nothing from outside itself, so it also runs in a page.
 * `marks` holds one number when every row is right and of one version.
 */
export async function visit(library, settings) {
  const { source, client: options, scan: query, times = 1, rowsPerFile = Infinity, clearsCache } = settings
  const client = library.createClient({ cache: false, workers: 1, ...options })
  const marks = new Set()
  let rows = 0
  try {
    let scan
    for (let time = 0; time < times; time++) {
      if (clearsCache) await client.clearCache()
      scan = client.scan(source, { columns: ['id', 'value'], ...query })
      for await (const batch of scan) {
        const [ids, values] = [batch.getChild('id').toArray(), batch.getChild('value').toArray()]
        for (let row = 0; row < batch.numRows; row++, rows++) {
          marks.add(ids[row] === rows % rowsPerFile ? values[row] - 3 * ids[row] : 'misplaced')
        }
      }
    }
    return { rows, marks: [...marks], metrics: scan.metrics() }
  } catch (error) {
    return { rows, marks: [...marks], code: error.code, message: error.message }
  } finally {
    await client.close()
  }
}
