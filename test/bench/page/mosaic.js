// Runs in the page: a first visit to three linked histograms of vgplot, with either connector.

const COLUMNS = ['distance', 'tip', 'total']

const connectors = {
  ours: async () => (await import('parquet-fetch/mosaic')).mosaicConnector(),
  async peer(loading) {
    const { database } = await (await import('./duckdb-wasm.js')).start({})
    return (await loading).wasmConnector({ duckdb: database })
  },
}

/** vgplot and the connector are downloaded side by side, on the clock. */
async function visit(contender, url) {
  const began = performance.now()
  const loading = import('./vgplot.js')
  const [vg, connector] = await Promise.all([loading, connectors[contender](loading)])
  const coordinator = vg.coordinator(new vg.Coordinator(connector, { logger: null }))
  await coordinator.exec(vg.loadParquet('trips', url, { select: COLUMNS }))
  const brush = vg.Selection.crossfilter()
  const plots = COLUMNS.map((column) =>
    vg.plot(
      vg.rectY(vg.from('trips', { filterBy: brush }), { x: vg.bin(column), y: vg.count() }),
      vg.intervalX({ as: brush }),
    ),
  )
  document.body.append(...plots)
  const isDrawn = (plot) => plot.querySelector('[aria-label=rect] rect')
  const until = async (test) => {
    while (!test()) await new Promise((resolve) => setTimeout(resolve, 2))
  }
  await until(() => plots.some(isDrawn))
  const time = performance.now() - began
  await until(() => plots.every(isDrawn))
  const counts = plots.map(({ value: { marks } }) => {
    const { data, channels } = marks[0]
    return Float64Array.from(data.columns[channels.find(({ channel }) => channel === 'y').as], Number).sort()
  })
  return { time, began: performance.timeOrigin + began, answer: counts.join('/') }
}

globalThis.bench = { visit }
