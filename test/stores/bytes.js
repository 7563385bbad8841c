// Helpers that run in Node, in a browser and in workerd alike.

export const MIB = 2 ** 20

export const encode = (text) => new TextEncoder().encode(text)

/** Bytes in which no stretch repeats, so that a part out of place shows. */
export function noise(length, seed = 1) {
  const words = new Uint32Array(Math.ceil(length / 4))
  for (let i = 0; i < words.length; i++) words[i] = Math.imul(i + seed, 2654435761)
  return new Uint8Array(words.buffer, 0, length)
}

export function sameBytes(a, b) {
  if (a.length !== b.length) return false
  for (let i = 0; i < a.length; i++) if (a[i] !== b[i]) return false
  return true
}

export async function put(store, path, content, options) {
  const writer = await store.createAtomic(path, options)
  await writer.write(typeof content === 'string' ? encode(content) : content)
  await writer.commit()
}

export async function readBytes(store, path) {
  const file = await store.open(path)
  try {
    return await file.read(file.size)
  } finally {
    await file.close()
  }
}

export const readText = async (store, path) => new TextDecoder().decode(await readBytes(store, path))

export async function listed(store, prefix) {
  const entries = []
  for await (const entry of store.list(prefix)) entries.push(entry)
  return entries
}

export const paths = async (store, prefix) => (await listed(store, prefix)).map(({ path }) => path)

/** 'ok', or the code of the error. */
export const outcome = (promise) =>
  promise.then(
    () => 'ok',
    (error) => error.code ?? String(error),
  )
