import type { PreRenderedChunk } from 'rolldown'

/** Names a chunk after the module that it starts from, or else after its last, which imports the others. */
export function nameChunk({ facadeModuleId, moduleIds, name }: PreRenderedChunk): string {
  return nameModule(facadeModuleId ?? moduleIds.at(-1) ?? name)
}

/** `src/sources/iceberg/open.ts` is `sources-iceberg-open`, and a dependency has its package's name. */
export function nameModule(id: string): string {
  const path = id.replaceAll('\\', '/')
  const dependency = /.*\/node_modules\/(?:@[^/]+\/)?([^/]+)/.exec(path)?.[1]
  const own = path
    .replace(/^.*\/src\//, '')
    .replace(/^\0virtual:/, 'text-')
    .replace(/\.[jt]s$/, '')
  return (dependency ?? own).replace(/\W+/g, '-').replace(/^-/, '')
}
