export function ignore(): void {}

/** For a promise that is started early and may never be awaited: its failure is not an unhandled rejection. */
export function quiet<T>(promise: Promise<T>): Promise<T> {
  promise.catch(ignore)
  return promise
}
