import { Lingering } from './linger.ts'
import { inBrowser } from './runtime.ts'

/** Collecting a smaller buffer costs less than freeing it. */
const LEAST_BYTES = 4096
/** A browser gives larger buffers back to the system, and each of their pages then costs a fault. So some are used again. */
const LEAST_REUSED_BYTES = 64 << 10
const SPARE_BYTES = 8 << 20

/** Newer than the language version that the package is built for. */
type Shrinkable = ArrayBuffer & { transfer?(length?: number): ArrayBuffer }

const spares = /* @__PURE__ */ new Lingering<Shrinkable>(
  ({ byteLength }) => byteLength,
  (buffer) => buffer.transfer?.(0),
)
let closedPort: MessagePort | undefined

/**
 * Gives the memory back now, which leaves every view of it empty: only a buffer's sole owner may call this. V8 lets
 * 64 MB of dead buffers gather before it collects them, and more while it does.
 */
export function free(buffers: ArrayBufferLike[]): void {
  for (const buffer of buffers as Shrinkable[]) {
    if (buffer.byteLength < LEAST_BYTES) continue
    const isReused = buffer.byteLength >= LEAST_REUSED_BYTES && buffer.byteLength <= SPARE_BYTES / 2 && inBrowser()
    if (!buffer.transfer) sendNowhere(buffer)
    else if (isReused) spares.add(buffer.transfer(), SPARE_BYTES)
    else buffer.transfer(0)
  }
}

export interface ArrayType<T> {
  new (buffer: ArrayBuffer): T
  readonly BYTES_PER_ELEMENT: number
}

/** Gives an array of zeros that is the whole of its buffer. */
export function allocate<T>(Type: ArrayType<T>, length: number): T {
  const bytes = length * Type.BYTES_PER_ELEMENT
  return new Type(takeBuffer(bytes, bytes))
}

/** Gives zeros at the start of a buffer that may be half as long again. No two columns of text have one size. */
export function allocateLoosely(bytes: number): Uint8Array<ArrayBuffer> {
  return new Uint8Array(takeBuffer(bytes, 1.5 * bytes), 0, bytes)
}

function takeBuffer(least: number, most: number): ArrayBuffer {
  const spare =
    least >= LEAST_REUSED_BYTES && spares.take((size) => (size >= least && size <= most ? -size : -Infinity))
  return spare ? new Uint8Array(spare).fill(0).buffer : new ArrayBuffer(least)
}

/** Node 20 has no `transfer`, but drops what is sent through a closed port. */
function sendNowhere(buffer: ArrayBuffer): void {
  if (!closedPort) {
    closedPort = new MessageChannel().port1
    closedPort.close()
  }
  closedPort.postMessage(undefined, [buffer])
}
