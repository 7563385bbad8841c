// Only what the Mosaic page uses, so that the bundler can leave out the rest.

export {
  bin,
  Coordinator,
  coordinator,
  count,
  from,
  intervalX,
  loadParquet,
  plot,
  rectY,
  Selection,
  wasmConnector,
} from '@uwdata/vgplot'
