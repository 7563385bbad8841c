import type { ChunkingContext, CodeSplittingGroup } from 'rolldown'

export const PAGE_CHUNK = 'api'

/**
 * One chunk for what the browser's entry imports statically and a server's entry needs too. Left alone, the bundler
 * makes some thirty of it, and a page without a bundler of its own requests each. What only browsers need stays out,
 * or a Cloudflare Worker would upload the Web Worker's script.
 */
export function pageChunk(browser: string, server: string): CodeSplittingGroup {
  let shared: Set<string> | undefined

  function listImports(entry: string, context: ChunkingContext, withLazy: boolean): Set<string> {
    const ids = new Set([entry])
    for (const id of ids) {
      const { importedIds = [], dynamicallyImportedIds = [] } = context.getModuleInfo(id) ?? {}
      for (const next of withLazy ? [...importedIds, ...dynamicallyImportedIds] : importedIds) ids.add(next)
    }
    return ids
  }

  function findShared(context: ChunkingContext): Set<string> {
    const onServer = listImports(server, context, true)
    return new Set([...listImports(browser, context, false)].filter((id) => onServer.has(id)))
  }

  return {
    debugName: 'page',
    name(id, context) {
      shared ??= findShared(context)
      return shared.has(id) ? PAGE_CHUNK : undefined
    },
  }
}
