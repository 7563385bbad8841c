// The regions that the caller and the routines share. src/base/kernel.ts has their sizes too.

/** A damaged zstd stream can be read this far back before it is caught, so its loops need no check. */
const GUARD_BYTES = 48 * 1024

/** 128 KiB for input or output. Headers are read before their length is checked, hence the spare room after it. */
export const STAGE = (memory.data(GUARD_BYTES + 129 * 1024, 16) as u32) + GUARD_BYTES
/** 4,096 words, with room for a group of eight on each side. */
export const BATCH = (memory.data(4 * 4096 + 96, 16) as u32) + 32
/** What a routine reports beside its return value. */
export const RESULTS: usize = memory.data(16, 16)
/** Memory from here on is the caller's. */
export const HEAP: usize = (__heap_base + 47) & ~15

export function report(first: u32, second: u32, third: u32, fourth: u32 = 0): void {
  store<u32>(RESULTS, first)
  store<u32>(RESULTS, second, 4)
  store<u32>(RESULTS, third, 8)
  store<u32>(RESULTS, fourth, 12)
}

/** Loads from any address. The JavaScript build takes a plain `load` to be aligned. */
export function read<T>(address: usize): T {
  return load<T>(address, 0, 1)
}
