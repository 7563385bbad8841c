/**
 * For a module that is imported again and again, which costs Node a tenth of a millisecond each time. It keeps the
 * module and not the promise: in a Cloudflare Worker, awaiting what another request started can hang forever.
 */
export function lazyModule<Module>(load: () => Promise<Module>): () => Module | Promise<Module> {
  let module: Module | undefined
  return () => module ?? load().then((loaded) => (module = loaded))
}
