import { fetch } from 'miniflare'

/** Connects to the DevTools protocol of the one Worker that a Miniflare runs. */
export async function inspect(miniflare) {
  const url = await miniflare.getInspectorURL()
  url.protocol = 'http:'
  const [target] = await (await fetch(new URL('/json', url))).json()
  url.pathname = new URL(target.webSocketDebuggerUrl).pathname
  const { webSocket } = await fetch(url, { headers: { upgrade: 'websocket' } })
  webSocket.accept()

  function snapshot() {
    const chunks = []
    return new Promise((resolve, reject) => {
      webSocket.addEventListener('message', function listen({ data }) {
        const { id, method, params, error } = JSON.parse(data)
        if (method === 'HeapProfiler.addHeapSnapshotChunk') chunks.push(params.chunk)
        if (id !== 1) return
        webSocket.removeEventListener('message', listen)
        if (error) reject(new Error(error.message))
        else resolve(JSON.parse(chunks.join('')))
      })
      webSocket.send(JSON.stringify({ id: 1, method: 'HeapProfiler.takeHeapSnapshot' }))
    })
  }

  return { liveBytes: async () => sizesIn(await snapshot()), close: () => webSocket.close() }
}

/** A heap snapshot holds what is alive at one instant, wasm memory and the contents of ArrayBuffers included. */
function sizesIn({ snapshot: { meta }, nodes, edges, strings }) {
  const field = (node, name) => nodes[node + meta.node_fields.indexOf(name)]
  const nameOf = (node) => strings[field(node, 'name')]
  const isBytes = (node) => nameOf(node) === 'system / JSArrayBufferData'
  const firstEdge = new Map()
  const sizes = { wasm: 0, buffers: 0, heap: 0 }
  for (let node = 0, edge = 0; node < nodes.length; node += meta.node_fields.length) {
    firstEdge.set(node, edge)
    edge += field(node, 'edge_count')
    sizes[isBytes(node) ? 'buffers' : 'heap'] += field(node, 'self_size')
  }
  const targetsOf = (node) =>
    Array.from(
      { length: field(node, 'edge_count') },
      (_, index) =>
        edges[(firstEdge.get(node) + index) * meta.edge_fields.length + meta.edge_fields.indexOf('to_node')],
    )
  const memories = [...firstEdge.keys()].filter((node) => nameOf(node) === 'Memory')
  for (const node of new Set(memories.flatMap(targetsOf).flatMap(targetsOf).filter(isBytes))) {
    sizes.wasm += field(node, 'self_size')
    sizes.buffers -= field(node, 'self_size')
  }
  return sizes
}
