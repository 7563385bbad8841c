import { inBrowser } from '../base/runtime.ts'

// One for all turns: making a channel costs more than the turn.
let channel: MessageChannel | undefined
const tasks: (() => void)[] = []

/** Runs a task once pending promises have settled. Browsers delay `setTimeout(0)`, by a second in a hidden tab. */
export function onNextTurn(task: () => void): void {
  if (inBrowser()) {
    if (!channel) {
      channel = new MessageChannel()
      channel.port1.onmessage = () => tasks.shift()?.()
    }
    tasks.push(task)
    channel.port2.postMessage(undefined)
    return
  }
  const { setImmediate } = globalThis as { setImmediate?: (task: () => void) => unknown }
  if (setImmediate) setImmediate(task)
  else setTimeout(task, 0)
}

/** Long work lets other work run at least this often, such as a page's drawing or an abort. */
const BUSY_MILLISECONDS = 15
/** Reading the clock costs as much as a small step. */
const STEPS_A_LOOK = 128

export class Breaks {
  #restedAt = performance.now()

  /** A loop of small steps gives the number of its step. */
  isDue(step = 0): boolean {
    return step % STEPS_A_LOOK === 0 && performance.now() - this.#restedAt > BUSY_MILLISECONDS
  }

  async rest(): Promise<void> {
    await new Promise<void>(onNextTurn)
    this.#restedAt = performance.now()
  }
}
