// Modules that the build makes.

declare module 'virtual:build-id' {
  const hash: string
  export default hash
}

declare module 'virtual:node-worker' {
  /** A CommonJS script. */
  const source: string
  export default source
}

declare module 'virtual:packed-wasm' {
  const base64: string
  export default base64
}

declare module 'virtual:warm-up-file' {
  const base64: string
  export default base64
}

declare module 'virtual:worker' {
  /** A classic script. */
  export const source: string
  /** The scripts that one of its lazy imports needs. */
  export function loadPart(name: string): Promise<string[]>
  /** Those that any filter needs, or any SQL. */
  export function loadEarlyParts(use: 'filters' | 'sql'): Promise<unknown>
}
