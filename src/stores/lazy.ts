import type { ByteStore } from './store.ts'

export type ReadOperations = Required<Pick<ByteStore, 'stat' | 'open' | 'check' | 'read' | 'readWhole' | 'list'>>
export type Operations = ReadOperations & Required<Pick<ByteStore, 'create' | 'delete'>>
export type PlainOperations = Pick<ByteStore, 'stat' | 'read' | 'list' | 'create' | 'delete'>

/** For a store whose code loads with its first request. A store that cannot write leaves out `create` and `delete`. */
export function lazyOperations<Loaded extends ReadOperations>(create: () => Promise<Loaded>): Operations {
  // Not a promise: in a Cloudflare Worker, awaiting what another request started can hang forever.
  let operations: Loaded | undefined
  async function load(): Promise<Operations> {
    const created = operations ?? (await create())
    operations ??= created
    return operations as Loaded & Operations
  }
  return {
    stat: async (...request) => (await load()).stat(...request),
    open: async (...request) => (await load()).open(...request),
    check: async (...request) => (await load()).check(...request),
    read: async (...request) => (await load()).read(...request),
    readWhole: async (...request) => (await load()).readWhole(...request),
    async *list(...request) {
      yield* (await load()).list(...request)
    },
    create: async (...request) => (await load()).create(...request),
    delete: async (...request) => (await load()).delete(...request),
  }
}

/** The same for a store that has no quicker way to open, check or read a whole file. */
export function lazyPlainOperations(create: () => Promise<PlainOperations>): PlainOperations {
  const { open, check, readWhole, ...operations } = lazyOperations(create as () => Promise<Operations>)
  return operations
}
