// A dashboard of vgplot's marks and inputs, for browser.slow.test.js to bundle.
import * as vg from '@uwdata/vgplot'
import { mosaicConnector } from 'parquet-fetch/mosaic'

/** Every statement that Mosaic sends, and how many are still running. */
window.sent = []
window.running = 0
window.failures = []

window.showDashboard = async (url, preaggregates) => {
  const connector = mosaicConnector()
  async function query(request, options) {
    sent.push({ type: request.type, sql: request.sql })
    running++
    try {
      return await connector.query(request, options)
    } catch (error) {
      if (!options?.signal?.aborted) failures.push(`${error.message}\n${request.sql}`)
      throw error
    } finally {
      running--
    }
  }
  const coordinator = new vg.Coordinator({ query }, { logger: null, preagg: { enabled: preaggregates } })
  vg.coordinator(coordinator)
  await coordinator.exec([
    vg.loadParquet('trips', url, { select: ['*', 'greatest(0, least(total, 500))::DOUBLE AS fare'], where: 'id >= 0' }),
    'CREATE TABLE few AS FROM trips WHERE id % 100 = 0',
    vg.loadObjects('goals', [
      { city: 'Oslo', goal: 1.5, since: new Date('2024-01-02') },
      { city: 'Rome', goal: 2, since: null },
    ]),
  ])
  const brush = vg.Selection.crossfilter()
  const picked = vg.Selection.single()
  const trips = () => vg.from('trips', { filterBy: brush })
  const plot = (id, ...parts) => Object.assign(vg.plot(...parts, vg.width(400), vg.height(160)), { id })
  const histogram = (column) =>
    plot(
      column,
      vg.rectY(trips(), { x: vg.bin(column), y: vg.count() }),
      vg.intervalX({ as: brush }),
      vg.xDomain(vg.Fixed),
    )
  const [x, y] = ['distance', 'fare']
  const moving = vg
    .avg('fare')
    .orderby('pickup')
    .frame(vg.frameRange([vg.hours(3), vg.hours(3)]))
  document.body.append(
    vg.menu({ from: 'trips', column: 'city', as: brush }),
    vg.search({ from: 'trips', column: 'city', as: brush, type: 'contains' }),
    vg.slider({ from: 'trips', column: 'id', as: brush, select: 'interval', value: 1e9 }),
    histogram('distance'),
    histogram('total'),
    histogram('pickup'),
    plot(
      'cities',
      vg.barX(trips(), { x: vg.avg('fare'), y: 'city' }),
      vg.toggleY({ as: picked }),
      vg.highlight({ by: picked }),
    ),
    plot('line', vg.lineY(trips(), { x: 'pickup', y })),
    plot('moving', vg.lineY(vg.from('trips', { optimize: false }), { x: 'pickup', y: moving })),
    plot('months', vg.dot(trips(), { x: vg.dateMonthDay('pickup'), y: vg.median('distance'), r: vg.stddev('fare') })),
    plot('density', vg.densityY(trips(), { x, bandwidth: 5 })),
    plot('raster', vg.raster(trips(), { x, y, fill: 'density', pixelSize: 8 }), vg.intervalXY({ as: brush })),
    plot('contour', vg.contour(trips(), { x, y, stroke: 'city', pixelSize: 8, bandwidth: 10 })),
    plot('hexbin', vg.hexbin(trips(), { x, y, fill: vg.count(), binWidth: 20 })),
    plot('lines', vg.denseLine(vg.from('few'), { x: 'pickup', y, z: 'city', fill: 'density', pixelSize: 8 })),
    plot('fit', vg.regressionY(trips(), { x, y })),
    plot('errors', vg.errorbarX(trips(), { x: 'fare', y: 'city' })),
    plot('goals', vg.dot(vg.from('goals'), { x: 'goal', y: 'city' })),
    vg.table({ from: 'trips', filterBy: brush, height: 200 }),
  )
}
