import { inBrowser } from '../stores/http/runtime.ts'

/** Runs a task once pending promises have settled. Browsers delay `setTimeout(0)`, by a second in a hidden tab. */
export function onNextTurn(task: () => void): void {
  if (inBrowser()) {
    const { port1, port2 } = new MessageChannel()
    port1.onmessage = () => {
      port1.close()
      task()
    }
    port2.postMessage(undefined)
    return
  }
  const { setImmediate } = globalThis as { setImmediate?: (task: () => void) => unknown }
  if (setImmediate) setImmediate(task)
  else setTimeout(task, 0)
}
