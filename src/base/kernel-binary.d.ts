// Served by build/kernel.ts.

declare module 'virtual:kernel-core' {
  const base64: string
  export default base64
}

declare module 'virtual:kernel-full' {
  const base64: string
  export default base64
}

declare module 'virtual:kernel-compute' {
  const base64: string
  export default base64
}

declare module 'virtual:kernel-*-script' {
  /** Gives the exports of a new instance of a part, compiled to JavaScript. */
  export default function instantiate(): unknown
}

// Stays an import of dist/kernel.wasm.
declare module 'virtual:kernel/kernel.wasm' {
  const module: WebAssembly.Module
  export default module
}
